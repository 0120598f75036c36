package io.github.distlock.internal.stock;

import io.github.distlock.simulation.MemoryShop;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.testing.App;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** The simulation's store keeps the same contract as Redis. */
class MemoryStockTest extends StockContract {
    private final MemoryShop shop = new MemoryShop();

    @BeforeAll
    void start() {
        App app = shop.open();
        stock = app.stock();
        admin = app.get(StockAdmin.class);
        other = shop.open().stock();
    }

    @AfterAll
    void stop() {
        shop.close();
    }
}
