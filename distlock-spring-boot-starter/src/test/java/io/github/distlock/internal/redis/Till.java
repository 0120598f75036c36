package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.inThreads;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/** Sells one unit at a time, in one of the ways that an application can. */
enum Till {
    STOCK {
        @Override
        void load(App app, int units) {
            app.stock().create("phone", units, StockOptions.segments(2));
        }

        @Override
        boolean sell(App app, String order) {
            return app.stock().deduct(StockOrder.of("phone", order, 1)).isSuccess();
        }
    },
    SCRIPT {
        @Override
        boolean sell(App app, String order) {
            return app.lua().execute(DEDUCT, long.class) >= 0;
        }
    },
    SCRIPT_WITH_REQUEST_ID {
        @Override
        boolean sell(App app, String order) {
            return app.lua().execute(DEDUCT.requestId(order), long.class) >= 0;
        }
    };

    static final LuaCall DEDUCT =
            LuaCall.script("distlock/deduct").keys("units").args(1);

    void load(App app, int units) {
        app.lua()
                .execute(
                        LuaCall.source("redis.call('SET', KEYS[1], ARGV[1])")
                                .keys("units")
                                .args(units),
                        void.class);
    }

    /** False if the units are sold out. */
    abstract boolean sell(App app, String order);

    /** Sells until the units are sold out, with four buyers who repeat a call that fails. Gives the sales. */
    int sellOut(App app) {
        String batch = UUID.randomUUID().toString();
        AtomicInteger orders = new AtomicInteger();
        AtomicInteger sold = new AtomicInteger();
        inThreads(4, thread -> {
            while (insist(app, batch + orders.incrementAndGet())) {
                sold.incrementAndGet();
            }
        });
        return sold.get();
    }

    private boolean insist(App app, String order) {
        return Conditions.insist(() -> sell(app, order));
    }
}
