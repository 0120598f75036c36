package io.github.distlock.internal.idempotency;

import static io.github.distlock.internal.idempotency.OnPayments.receipt;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.transaction.support.TransactionTemplate;

@ServerDependent
class IdempotencyTemplateIT extends OnPayments {
    private static final IdempotencyOptions A = IdempotencyOptions.of("pay", "a");

    private App app;
    private IdempotencyTemplate template;

    @BeforeEach
    void open() {
        app = start();
        template = app.get(IdempotencyTemplate.class);
    }

    @Test
    void simultaneousCallsOverTwoInstancesRunOnce() {
        List<IdempotencyTemplate> instances = List.of(template, start().get(IdempotencyTemplate.class));
        List<List<Receipt>> results = new CopyOnWriteArrayList<>();
        inThreads(
                20,
                i -> results.add(instances
                        .get(i % 2)
                        .execute(
                                A.waitTime(ofSeconds(60)).ttl(Duration.ofMinutes(10)),
                                new ParameterizedTypeReference<List<Receipt>>() {},
                                () -> List.of(work()))));
        assertThat(results).hasSize(20).containsOnly(List.of(receipt(1)));
        assertThat((Long) redis.call("TTL", "distlock:idempotent:pay:a")).isBetween(400L, 600L);
    }

    @Test
    void itSharesRecordsWithTheAnnotation() {
        Payments payments = app.get(Payments.class);
        payments.pay("a", 5);
        assertThat(List.of(execute(A), execute(A.fingerprint(List.of("a", 5))))).containsOnly(receipt(1));
        assertThatThrownBy(() -> execute(A.fingerprint(List.of("a", 6)))).isInstanceOf(RequestMismatchException.class);
        execute(IdempotencyOptions.of("pay", "b").fingerprint(List.of("b", 5)));
        assertThat(payments.pay("b", 5)).isEqualTo(receipt(2));
    }

    @Test
    void aFailureARollbackAndUnlessEachFreeTheKey() {
        assertThatThrownBy(() -> template.execute(A, Receipt.class, () -> {
                    throw new IllegalStateException("declined");
                }))
                .hasMessage("declined");
        app.get(TransactionTemplate.class).executeWithoutResult(caller -> {
            assertThat(List.of(execute(A), execute(A))).containsOnly(receipt(1));
            caller.setRollbackOnly();
        });
        IdempotencyOptions unlessSecond = A.unless((Receipt receipt) -> receipt.runNumber() == 2);
        assertThat(Stream.generate(() -> execute(unlessSecond).runNumber()).limit(3))
                .containsExactly(2, 3, 3);
    }

    @Test
    void afterForgetTheNextCallRunsOnAnyInstance() {
        App second = start();
        IdempotencyTemplate other = second.get(IdempotencyTemplate.class);
        assertThat(template.forget(A)).isFalse();
        for (int run = 1; run <= 50; run++) {
            assertThat(List.of(execute(A), other.execute(A, Receipt.class, this::work)))
                    .containsOnly(receipt(run));
            second.awaitLockCalls();
            assertThat((run % 2 == 0 ? template : other).forget(A)).isTrue();
        }
        awaitNoLocks();
    }

    @Test
    void forgetLeavesARunningCallAloneOrWaitsForIt() {
        AtomicReference<CompletableFuture<Boolean>> patient = new AtomicReference<>();
        meanwhile = () -> {
            assertThat(template.forget(A)).isFalse();
            assertThatThrownBy(() -> execute(A)).isInstanceOf(RequestInProgressException.class);
            patient.set(inThread(() -> template.forget(A.waitTime(ofSeconds(60)))));
            app.awaitWaiters(1);
        };
        execute(A);
        assertThat(finish(patient.get())).isTrue();
        awaitNoLocks();
    }

    @Test
    void badInputIsRefusedBeforeAnythingRuns() {
        assertThatThrownBy(() -> IdempotencyOptions.of("pay", " "))
                .hasMessageContaining("key must not be null or blank");
        assertThatThrownBy(() -> IdempotencyOptions.of(null, "a")).hasMessageContaining("name");
        assertThatThrownBy(() -> IdempotencyOptions.of("pay", "é".repeat(513)))
                .hasMessageContaining("longer than 1024 bytes");
        assertThatThrownBy(() -> A.ttl(Duration.ZERO)).hasMessageContaining("ttl must be at least 1ms");
        assertThatThrownBy(() -> A.waitTime(ofSeconds(-1))).hasMessageContaining("waitTime must not be negative");
        assertThatThrownBy(() -> template.execute(A, CompletableFuture.class, () -> completedFuture(work())))
                .hasMessageContaining("asynchronous");
        assertThatThrownBy(() -> template.execute(A, Stream.class, () -> Stream.of(work())))
                .hasMessageContaining("a Stream cannot be stored");
        assertThat(runs).hasValue(0);
    }

    @Test
    void optionsAreValuesAndTheirTextIsNoExpression() {
        Duration forever = java.time.temporal.ChronoUnit.FOREVER.getDuration();
        IdempotencyOptions odd = IdempotencyOptions.of("a:b", "#{1} {x}\n")
                .ttl(forever)
                .waitTime(forever)
                .fingerprint(new byte[1]);
        assertThat(odd)
                .isEqualTo(odd.fingerprint(new byte[1]))
                .hasSameHashCodeAs(odd.fingerprint(new byte[1]))
                .isNotEqualTo(odd.ttl(ofSeconds(1)))
                .isNotEqualTo(odd.store("jdbc"));
        assertThat(odd.store(" JDBC")).isEqualTo(odd.store("jdbc"));
        assertThatThrownBy(() -> odd.store("sql")).hasMessage("store must be auto, redis or jdbc, not 'sql'");
        execute(odd);
        assertThat(redis.keys("distlock:idempotent:*")).containsExactly("distlock:idempotent:a%3Ab:#{1} {x}\n");
        assertThat(template.forget(odd)).isTrue();
    }

    private Receipt execute(IdempotencyOptions options) {
        return template.execute(options, Receipt.class, this::work);
    }

    private Receipt work() {
        return receipt(app.get(IntSupplier.class).getAsInt());
    }
}
