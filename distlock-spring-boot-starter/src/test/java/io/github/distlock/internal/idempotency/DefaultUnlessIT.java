package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

class DefaultUnlessIT extends OnRedis {
    private static final String SETTING = "distlock.idempotency.unless=";

    record Answer(boolean success, int run) {}

    static class Service {
        private int runs;

        @Idempotent(name = "pay", key = "#success")
        public Answer pay(boolean success) {
            return new Answer(success, ++runs);
        }

        @Idempotent(name = "kept", key = "'k'", unless = "false")
        public Answer kept() {
            return new Answer(false, ++runs);
        }

        @Idempotent(name = "number", key = "'k'")
        public int number() {
            return ++runs;
        }

        @Idempotent(name = "nothing", key = "'k'")
        public void nothing() {
            runs++;
        }
    }

    @Test
    void itServesEachCallThatHasNoneOfItsOwnAndAResultThatFits(CapturedOutput log) {
        App app = app(SETTING + "#result == null || !#result.success", Service.class);
        Service service = app.get(Service.class);
        service.nothing();
        service.nothing();

        assertThat(service.number()).isEqualTo(2).isEqualTo(service.number());
        assertThat(service.pay(true)).isEqualTo(service.pay(true));
        assertThat(service.kept()).isEqualTo(service.kept());
        assertThat(service.pay(false)).isNotEqualTo(service.pay(false));
        for (int run = 0; run < 2; run++) {
            Answer failure = new Answer(false, run);
            assertThat(app.get(IdempotencyTemplate.class)
                            .execute(IdempotencyOptions.of("t", "k"), Answer.class, () -> failure))
                    .isSameAs(failure);
        }
        assertThat(log).containsOnlyOnce("Service.number has a result that distlock.idempotency.unless does not fit");
    }

    @Test
    void oneThatCannotWorkStopsStartUp() {
        assertThat(App.refusal(redis, SETTING)).contains("distlock.idempotency.unless", "put it in quotes");
        assertThat(App.refusal(redis, SETTING + "#result.(")).contains("distlock.idempotency.unless cannot be parsed");
    }
}
