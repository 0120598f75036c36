package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Records that live in Redis alone need a Redis that remembers. */
class RememberingIT extends OnRedis {

    static class Payments {
        private int runs;

        @Idempotent(name = "pay", key = "#id")
        public int pay(String id) {
            return ++runs;
        }

        public int runs() {
            return runs;
        }
    }

    @AfterEach
    void restoreDefaults() {
        redis.call("CONFIG", "SET", "appendonly", "no");
        redis.call("CONFIG", "SET", "maxmemory", "0");
        redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction");
    }

    @Test
    void aRedisWithItsOwnDefaultsIsRefusedBeforeTheMethodRuns() {
        for (List<?> parts : List.<List<?>>of(
                List.of(),
                List.of(Database.class, "distlock.idempotency.store=redis"),
                List.of(Database.class, "distlock.jdbc.enabled=false"))) {
            Payments payments = payments(parts);

            assertThatThrownBy(() -> payments.pay("a"))
                    .hasMessageContainingAll(
                            "Payments.pay",
                            "neither appendonly nor a replica",
                            "a database",
                            "distlock.accept-data-loss=true");
            assertThat(payments.runs()).isZero();
            awaitNoLocks();
        }
    }

    @Test
    void oneThatEvictsIsRefusedAndOneThatRemembersIsNot() {
        redis.call("CONFIG", "SET", "appendonly", "yes");
        assertThat(payments().pay("a")).isOne();

        redis.call("CONFIG", "SET", "maxmemory", "1gb");
        redis.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        Payments payments = payments();
        assertThatThrownBy(() -> payments.pay("b")).hasMessageContaining("evicts keys by volatile-lru");
        assertThat(payments.pay("a")).as("a record that is there").isOne();
        assertThat(payments(Database.class).pay("b")).isOne();
    }

    @Test
    void aMasterThatHasLostItsOnlyReplicaIsRefused() {
        RedisProcess replica = closing(new RedisProcess("replicaof 127.0.0.1 " + redis.port()));
        eventually(() -> assertThat((String) redis.call("INFO", "replication")).contains("state=online"));
        Payments payments = payments();
        eventually(() -> assertThat(payments.pay("a")).isOne());

        replica.call("REPLICAOF", "NO", "ONE");
        eventually(() -> assertThat((String) redis.call("INFO", "replication")).contains("connected_slaves:0"));
        Payments accepting = app(Payments.class).get(Payments.class);

        assertThat(accepting.pay("b")).isOne();
        assertThatThrownBy(() -> payments.pay("c")).isInstanceOf(StoreUnavailableException.class);
        assertThat(payments.runs()).isOne();
    }

    @Test
    void theEmbeddedServerIsExempt() {
        Payments payments = closing(new App("redis.mode=embedded", App.NO_DATA_LOSS, Payments.class))
                .get(Payments.class);

        assertThat(payments.pay("a")).isOne().isEqualTo(payments.pay("a"));
    }

    private Payments payments(Object... parts) {
        return app(App.NO_DATA_LOSS, Payments.class, List.of(parts)).get(Payments.class);
    }
}
