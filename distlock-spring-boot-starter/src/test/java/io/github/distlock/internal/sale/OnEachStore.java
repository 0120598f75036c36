package io.github.distlock.internal.sale;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** For tests in Redis alone and with a ledger. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
abstract class OnEachStore extends OnRedis {
    static final Duration HOLD = Duration.ofMinutes(15);
    static final StockOptions ANY = StockOptions.segments(3);

    @Parameter
    boolean ledger;

    private SqlServer database;

    @BeforeEach
    void startDatabase() {
        database = closing(SqlServer.h2());
    }

    /** An instance, whose deadline only turns a hang into a failure. */
    App shop(Object... parts) {
        return app(
                "distlock.lua.timeout=60s",
                ledger
                        ? App.bean(
                                JdbcTransactionManager.class,
                                new JdbcTransactionManager(closing(new Pool(database.url(), 10, true))))
                        : List.of(),
                List.of(parts));
    }

    static Cart cart(String id) {
        return Cart.of(id).by("ann").add("phone", 1);
    }

    String recordOf(String orderId) {
        return redis.keys("distlock:checkout:*}:" + orderId).get(0);
    }
}
