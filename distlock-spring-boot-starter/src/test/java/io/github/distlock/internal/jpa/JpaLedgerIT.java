package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;

/** The stock ledger in Hibernate's transactions. */
class JpaLedgerIT extends OnJpa {
    @Test
    void aSaleCommitsWithTheEntitiesOrNotAtAll() {
        start(App.NO_DATA_LOSS, "distlock.lua.timeout=60s");
        StockTemplate stock = app.stock();
        stock.create("phone", 2, StockOptions.segments(1));

        assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                    stock.deduct(StockOrder.of("phone", "fails in the flush", 1));
                    product().tags.add("too long".repeat(100));
                }))
                .isInstanceOf(DataAccessException.class);
        inView(() -> {
            product().stock = 0;
            assertThat(stock.deduct(StockOrder.of("phone", "in view", 1))).isEqualTo(DeductResult.DEDUCTED);
        });
        transaction.executeWithoutResult(status -> product().stock -=
                stock.deduct(StockOrder.of("phone", "fails in the flush", 1)) == DeductResult.DEDUCTED ? 1 : 0);

        assertThat(stock.remaining("phone")).isZero();
        assertThat(stored("stock from Product")).isEqualTo(199);
    }
}
