package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.Digests;
import io.github.distlock.testing.App;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamagedRecordIT extends OnPayments {
    private static final String RECORD = "distlock:idempotent:pay:a";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    HDEL state                       | is damaged. The request may have completed
                    HDEL fingerprint                 | is damaged. The request may have completed
                    HDEL result                      | is damaged. The request may have completed
                    HSET state finished              | is damaged. The request may have completed
                    HSET state none                  | is damaged. The request may have completed
                    SET text                         | is damaged. The request may have completed
                    HSET result {"runNumber":1,"amo  | does not fit the return type of OnPayments.Payments.pay, or is damaged
                    HSET result {"runNumber":1}}     | or is damaged
                    HSET result [1]                  | or is damaged
                    HSET state done_without_result fields {"runNumber":"x"} | or is damaged
                    HSET state done_without_result fields {"^":"7"} | or is damaged
                    HSET state done_without_result fields ["1"] | or is damaged
                    HSET state done_without_result fields {"@java.lang.ProcessBuilder":{}} | java.lang.ProcessBuilder is not allowed
                    """)
    void aRepeatGetsAClearErrorAndRunsOnlyOnceTheRecordIsForgotten(String damage, String error) {
        App app = start();
        Payments payments = app.get(Payments.class);
        payments.pay("a", 5);
        List<Object> command = new ArrayList<>(List.of(damage.split(" ")));
        command.add(1, RECORD);
        redis.call(command.toArray());

        Class<?> type =
                error.contains("may have completed") ? DistlockException.class : ResultUnavailableException.class;
        assertThatThrownBy(() -> payments.payPatiently("a", 5)).isExactlyInstanceOf(type);
        assertThatThrownBy(() -> payments.pay("a", 5)).isExactlyInstanceOf(type).hasMessageContaining(error);
        assertThat(runs).hasValue(1);

        assertThat(app.get(IdempotencyTemplate.class).forget(IdempotencyOptions.of("pay", "a")))
                .isTrue();
        assertThat(payments.pay("a", 5)).isEqualTo(receipt(2));
    }

    /** A record of format 1 that took a dead attempt's record over has only four fields of its own. */
    @Test
    void aFingerprintThatADeadAttemptLeftBehindDoesNotCount() {
        Payments payments = payments();
        payments.pay("a", 6);
        redis.call(
                "HSET",
                RECORD,
                "token",
                1,
                "fingerprint",
                Digests.of(List.of("list", Digests.of(List.of("text", "a")), Digests.of(List.of("text", "5")))));
        assertThat(payments.pay("a", 5)).isEqualTo(receipt(1));
        assertThatThrownBy(() -> payments.pay("a", 6)).isInstanceOf(RequestMismatchException.class);
    }
}
