package io.github.distlock.internal.ledger;

import io.github.distlock.internal.checkout.ModelRun;
import io.github.distlock.internal.stock.StockContract;
import io.github.distlock.testing.SqlServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** All that the ledger must do on one kind of database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LedgerContract {
    Mall mall;

    abstract SqlServer start();

    @BeforeAll
    void open() {
        mall = new Mall(start());
    }

    @AfterAll
    void close() {
        if (mall != null) {
            mall.close();
        }
    }

    @Test
    void cartsAgreeWithAPlainShop() {
        mall.redis.call("FLUSHALL");
        new ModelRun(1, mall::endHold)
                .run(
                        mall.one.app,
                        mall.other.app,
                        () -> mall.redis
                                .keys("distlock:checkout:*}:o*")
                                .forEach(record -> mall.one.checkout.status(record.replaceAll(".*}:", ""))));
    }

    @Nested
    class AsAnyStore extends StockContract {
        @BeforeAll
        void connect() {
            stock = mall.one.stock;
            admin = mall.one.admin;
            other = mall.other.stock;
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_METHOD)
    class InTransactions extends TransactionContract {
        InTransactions() {
            super(LedgerContract.this.mall);
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_METHOD)
    class ReadingTheBooks extends BooksContract {
        ReadingTheBooks() {
            super(LedgerContract.this.mall);
        }
    }
}
