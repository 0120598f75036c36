package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.math.BigDecimal;
import java.security.Principal;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** For tests of an idempotent service that counts its runs. */
abstract class OnPayments extends OnRedis {
    final AtomicInteger runs = new AtomicInteger();
    volatile Runnable meanwhile;
    private String database;

    record Receipt(int runNumber, List<BigDecimal> amounts) {}

    @BeforeEach
    void reset() {
        runs.set(0);
        database = "database=" + UUID.randomUUID();
        meanwhile = () -> {};
    }

    App start(Object... parts) {
        IntSupplier work = () -> {
            int run = runs.incrementAndGet();
            meanwhile.run();
            return run;
        };
        return app(database, Database.class, Payments.class, App.bean(IntSupplier.class, work), List.of(parts));
    }

    Payments payments(Object... parts) {
        return start(parts).get(Payments.class);
    }

    static Receipt receipt(int run) {
        return new Receipt(run, List.of(new BigDecimal("1.10")));
    }

    abstract static class Generic<T> {
        @Idempotent(name = "inherited", key = "#id")
        public List<T> inherited(String id) {
            return List.of(make());
        }

        abstract T make();
    }

    static class Payments extends Generic<Receipt> {
        private final IntSupplier work;

        Payments(IntSupplier work) {
            this.work = work;
        }

        @Idempotent(name = "pay", key = "#id")
        @Transactional
        public Receipt pay(String id, int amount) {
            return make();
        }

        @Idempotent(name = "pay", key = "#id", waitTime = "60s")
        public Receipt payPatiently(String id, int amount) {
            return make();
        }

        @Idempotent(name = "pay", key = "#id")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public Receipt payApart(String id, int amount) {
            return make();
        }

        @Idempotent(name = "create", key = "#id")
        public ResponseEntity<List<Receipt>> create(String id, Principal caller) {
            return ResponseEntity.status(201)
                    .header("Link", "<a b>; rel=x", "é\n")
                    .body(List.of(make()));
        }

        @Idempotent(name = "text", key = "#id")
        public String text(String id, int length) {
            make();
            return length == 0 ? null : "x".repeat(length);
        }

        @Idempotent(name = "nothing", key = "#id", fingerprint = "#id")
        public void nothing(String id, int ignored) {
            make();
        }

        @Override
        Receipt make() {
            return receipt(work.getAsInt());
        }
    }
}
