package io.github.distlock.internal.stock;

import io.github.distlock.simulation.MemoryShop;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.SqlServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** The simulation's store keeps the same contract as Redis under a ledger, too. */
class MemoryLedgerTest extends StockContract {
    private final MemoryShop shop = new MemoryShop();
    private final SqlServer database = SqlServer.h2();
    private final Pool pool = new Pool(database.url(), 8, true);

    @BeforeAll
    void start() {
        App.Setup manager = App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(pool));
        App app = shop.open(manager);
        stock = app.stock();
        admin = app.get(StockAdmin.class);
        other = shop.open(manager).stock();
    }

    @AfterAll
    void stop() {
        shop.close();
        pool.close();
        database.close();
    }
}
