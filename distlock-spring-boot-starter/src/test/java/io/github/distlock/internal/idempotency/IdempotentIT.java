package io.github.distlock.internal.idempotency;

import static io.github.distlock.internal.idempotency.OnPayments.receipt;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Relay;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionTemplate;

class IdempotentIT extends OnPayments {
    @Test
    void fiftySimultaneousCallsOverTwoInstancesRunOnceAndGetEqualResults() {
        List<Payments> instances = List.of(payments(), payments());
        List<Receipt> results = new CopyOnWriteArrayList<>();
        inThreads(50, i -> results.add(instances.get(i % 2).payPatiently("a", 5)));
        assertThat(results).hasSize(50).containsOnly(receipt(1));
        assertThat(runs).hasValue(1);
    }

    @Test
    void aDuplicateDuringTheRunIsInProgressAndAnotherPayloadIsRefusedThenAndAfter() {
        Payments other = payments();
        meanwhile = () -> {
            assertThatThrownBy(() -> other.pay("a", 5)).isInstanceOf(RequestInProgressException.class);
            assertThatThrownBy(() -> other.pay("a", 6)).isInstanceOf(RequestMismatchException.class);
            assertThatThrownBy(() -> other.payPatiently("a", 6)).isInstanceOf(RequestMismatchException.class);
        };
        payments().pay("a", 5);
        assertThatThrownBy(() -> other.pay("a", 6)).isInstanceOf(RequestMismatchException.class);
        assertThat((Long) redis.call("TTL", "distlock:idempotent:pay:a")).isBetween(86_000L, 86_400L);
    }

    @Test
    void aFailedAttemptFreesTheKeyForAnyPayload() {
        Payments payments = payments();
        meanwhile = () -> {
            throw new IllegalStateException("declined");
        };
        assertThatThrownBy(() -> payments.pay("a", 5)).hasMessage("declined");
        meanwhile = () -> {};
        assertThat(payments.pay("a", 6)).isEqualTo(receipt(2));
    }

    @Test
    void theFingerprintIsOfTheRequestAsItCameThoughTheBodyChangesIt() {
        List<String> request = new ArrayList<>(List.of("phone"));
        IdempotencyOptions options = IdempotencyOptions.of("pay", "a").fingerprint(request);
        start().get(IdempotencyTemplate.class).execute(options, Boolean.class, () -> request.add("fee"));
        Fingerprint original = Fingerprint.of(null, List.of("phone"));
        assertThat(redis.call("HGET", "distlock:idempotent:pay:a", "fingerprint"))
                .isEqualTo("");
        assertThat((String) redis.call("HGET", "distlock:idempotent:pay:a", "fingerprint2"))
                .endsWith(original.digest());
    }

    @Test
    void aKilledAttemptCanBeRetried() {
        Process crashing = Processes.start(Processes.java(
                        Crashing.class,
                        List.of("redis.address=" + redis.address(), "distlock.lock.watchdog-timeout=1s"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD));
        eventually(() -> assertThat(redis.call("HGET", "distlock:idempotent:pay:a", "state"))
                .isEqualTo("running"));
        Processes.kill(crashing);
        assertThat(payments().payPatiently("a", 5)).isEqualTo(receipt(1));
    }

    @Test
    void aSlowAttemptKeepsItsClaim() {
        Payments other = payments();
        meanwhile = () -> assertThatCode(() -> holdsFor(
                        ofSeconds(7),
                        () -> assertThatThrownBy(() -> other.pay("a", 5))
                                .isInstanceOf(RequestInProgressException.class)))
                .doesNotThrowAnyException();
        assertThat(payments("distlock.lock.watchdog-timeout=5s").pay("a", 5)).isEqualTo(receipt(1));
    }

    @Test
    void storesOnlyAfterTheCommit() {
        App app = start();
        Payments payments = app.get(Payments.class);
        app.get(TransactionTemplate.class).executeWithoutResult(caller -> {
            payments.pay("a", 5);
            caller.setRollbackOnly();
        });
        meanwhile = () -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
        assertThat(payments.pay("a", 5)).isEqualTo(receipt(2));
        meanwhile = () -> {};
        app.get(TransactionTemplate.class).executeWithoutResult(caller -> {
            payments.pay("a", 5);
            assertThat(redis.call("HGET", "distlock:idempotent:pay:a", "state")).isEqualTo("running");
        });
        assertThat(payments.pay("a", 5)).isEqualTo(receipt(3));
    }

    @Test
    void theTransactionThatHoldsTheWorkDecidesNotAnotherBesideIt() {
        App app = start();
        Payments payments = app.get(Payments.class);
        TransactionTemplate apart = new TransactionTemplate(app.get(PlatformTransactionManager.class));
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        meanwhile = () -> apart.executeWithoutResult(TransactionStatus::setRollbackOnly);
        apart.executeWithoutResult(caller -> payments.pay("a", 5));
        apart.executeWithoutResult(caller -> {
            payments.payApart("b", 5);
            caller.setRollbackOnly();
        });
        assertThat(List.of(payments.pay("a", 5), payments.pay("b", 5))).containsExactly(receipt(1), receipt(2));
    }

    /** A message broker's manager has no synchronization, and its rollback only brings the message again. */
    @Test
    void aTransactionWithNoSynchronizationAroundTheCallDoesNotDecide() {
        App app = start();
        DataSourceTransactionManager broker =
                new DataSourceTransactionManager(new DelegatingDataSource(app.get(DataSource.class)));
        broker.setTransactionSynchronization(DataSourceTransactionManager.SYNCHRONIZATION_NEVER);
        app.context().getAutowireCapableBeanFactory().initializeBean(broker, "broker");
        new TransactionTemplate(broker).executeWithoutResult(delivery -> {
            app.get(Payments.class).pay("a", 5);
            delivery.setRollbackOnly();
        });
        assertThat(app.get(Payments.class).pay("a", 5)).isEqualTo(receipt(1));
    }

    @Test
    void instancesWithDifferentKeyPrefixesRunAKeyOnce() {
        IdempotencyTemplate first = app("distlock.lock.key-prefix=a:").get(IdempotencyTemplate.class);
        IdempotencyTemplate second = app("distlock.lock.key-prefix=").get(IdempotencyTemplate.class);
        IdempotencyOptions key = IdempotencyOptions.of("pay", "a");
        first.execute(key, String.class, () -> {
            assertThatThrownBy(() -> second.execute(key, String.class, () -> "second"))
                    .isInstanceOf(RequestInProgressException.class);
            return "first";
        });
        assertThat(second.execute(key, String.class, () -> "second")).isEqualTo("first");
    }

    @Test
    void anAttemptThatWasOvertakenBeforeItsClaimDoesNotRun() {
        Payments payments = payments();
        redis.call(
                "HSET",
                "distlock:idempotent:pay:a",
                "state",
                "running",
                "token",
                Long.MAX_VALUE,
                "fingerprint",
                "",
                "fingerprint2",
                Long.MAX_VALUE + ":" + Fingerprint.of(null, List.of("a", 5)).digest(),
                "result",
                "");
        assertThatThrownBy(() -> payments.pay("a", 5)).isInstanceOf(RequestInProgressException.class);
        assertThat(runs).hasValue(0);
    }

    @Test
    void aFailureToStoreReturnsTheResultAndKeepsTheKeyTaken() {
        Relay relay = relay();
        Payments other = payments();
        meanwhile = () -> relay.loseRequests(request -> request.contains("distlock:idempotent"));
        assertThat(payments(relay).pay("a", 5)).isEqualTo(receipt(1));
        assertThatThrownBy(() -> other.pay("a", 5)).isInstanceOf(RequestInProgressException.class);
        relay.heal();
        assertThat(other.payPatiently("a", 5)).isEqualTo(receipt(1));
    }

    @Test
    void theBodyStillSeesTheCallersLock() {
        App app = start();
        app.locks().run(LockOptions.key("outer"), lock -> {
            meanwhile = () -> assertThat(LockContext.current()).isSameAs(lock);
            app.get(Payments.class).pay("a", 5);
        });
    }

    static final class Crashing {
        private Crashing() {}

        public static void main(String[] properties) {
            Payments payments = new App(
                            List.of(properties),
                            Payments.class,
                            App.bean(IntSupplier.class, () -> new CompletableFuture<Integer>().join()))
                    .get(Payments.class);
            insist(() -> payments.pay("a", 5));
        }
    }
}
