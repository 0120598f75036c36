package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** The attributes condition and unless. */
class ConditionsIT extends OnRedis {

    record Reply(int run, String status) {}

    static class Service {
        private final AtomicInteger runs = new AtomicInteger();

        @Idempotent(name = "optional", key = "#key", condition = "#key != null")
        public int optional(String key) {
            return runs.incrementAndGet();
        }

        @Idempotent(name = "pay", key = "#key", unless = "#result.status == 'retry' or #p1 == 'never'")
        @Transactional
        public Reply pay(String key, String status) {
            int run = runs.incrementAndGet();
            return status.equals("null") ? null : new Reply(run, status);
        }

        public int runs() {
            return runs.get();
        }
    }

    static class ResultInCondition {
        @Idempotent(name = "n", key = "'k'", condition = "#result != null")
        public void run(String id) {}
    }

    static class MisspeltUnless {
        @Idempotent(name = "n", key = "'k'", unless = "#reslt == null")
        public void run(String id) {}
    }

    @Test
    void aCallWhoseConditionIsFalseJustRunsAndNeedsNoRedis() {
        Service service = app(Database.class, Service.class).get(Service.class);
        assertThat(List.of(service.optional("a"), service.optional("a"))).containsOnly(1);
        redis.freeze();
        assertThat(List.of(service.optional(null), service.optional(null))).containsExactly(2, 3);
    }

    @Test
    void aResultThatUnlessPicksFreesTheKeyForAnyRequest() {
        App app = app(Database.class, Service.class);
        Service service = app.get(Service.class);
        assertThat(Stream.of("retry", "never", "retry", "paid", "paid")
                        .map(status -> service.pay("a", status).run()))
                .containsExactly(1, 2, 3, 4, 4);
        app.get(TransactionTemplate.class).executeWithoutResult(caller -> {
            assertThat(Stream.of("retry", "paid", "paid")
                            .map(status -> service.pay("b", status).run()))
                    .containsExactly(5, 6, 6);
            service.pay("c", "retry");
        });
        assertThat(Stream.of("b", "c").map(key -> service.pay(key, "paid").run()))
                .containsExactly(6, 8);
    }

    @Test
    void anUnlessThatFailsKeepsTheResult(CapturedOutput log) {
        Service service = app(Database.class, Service.class).get(Service.class);
        assertThat(Stream.of(service.pay("a", "null"), service.pay("a", "null")))
                .containsOnlyNulls();
        assertThat(service.runs()).isEqualTo(1);
        assertThat(log).contains("is kept, since its unless failed", "#result.status");
    }

    @Test
    void aMistakeInEitherStopsStartUp() {
        assertThat(App.refusal(redis, ResultInCondition.class))
                .contains("condition", "uses #result, which is not a parameter");
        assertThat(App.refusal(redis, MisspeltUnless.class)).contains("unless", "uses #reslt");
    }
}
