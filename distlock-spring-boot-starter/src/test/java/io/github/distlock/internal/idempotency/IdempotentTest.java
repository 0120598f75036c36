package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Relay;
import java.math.BigDecimal;
import java.security.Principal;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

class IdempotentTest extends OnRedis {
    private final AtomicInteger runs = new AtomicInteger();
    private volatile Runnable meanwhile;

    record Receipt(int runNumber, List<BigDecimal> amounts) {}

    @BeforeEach
    void reset() {
        runs.set(0);
        meanwhile = () -> {};
    }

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
                        ofSeconds(4),
                        () -> assertThatThrownBy(() -> other.pay("a", 5))
                                .isInstanceOf(RequestInProgressException.class)))
                .doesNotThrowAnyException();
        assertThat(payments("distlock.lock.watchdog-timeout=2s").pay("a", 5)).isEqualTo(receipt(1));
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
                Fingerprint.of(List.of("a", 5)),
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
        assertThat(payments(relay, "distlock.lua.timeout=1s").pay("a", 5)).isEqualTo(receipt(1));
        assertThatThrownBy(() -> other.pay("a", 5)).isInstanceOf(RequestInProgressException.class);
        relay.heal();
        assertThat(other.payPatiently("a", 5)).isEqualTo(receipt(1));
    }

    @Test
    void aResultThatCannotBeStoredLeavesACompletedMarker() {
        Payments payments = payments();
        assertThat(payments.text("a", 1 << 20)).hasSize(1 << 20);
        assertThatThrownBy(() -> payments.text("a", 1 << 20))
                .hasMessageContaining("has completed, but its result could not be stored");
        assertThat(runs).hasValue(1);
    }

    static Stream<App.Setup> snakeCaseMappers() {
        return Stream.of(
                App.bean(
                        JsonMapper.class,
                        JsonMapper.builder()
                                .propertyNamingStrategy(tools.jackson.databind.PropertyNamingStrategies.SNAKE_CASE)
                                .build()),
                App.bean(
                        ObjectMapper.class,
                        new ObjectMapper()
                                .setPropertyNamingStrategy(
                                        com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE)));
    }

    @ParameterizedTest
    @MethodSource("snakeCaseMappers")
    void replaysEachKindOfResultWithTheApplicationsMapper(App.Setup mapper) {
        Payments payments = payments(mapper);
        for (int round = 0; round < 2; round++) {
            ResponseEntity<List<Receipt>> response =
                    payments.create("a", () -> UUID.randomUUID().toString());
            assertThat(response.getStatusCode().value()).isEqualTo(201);
            assertThat(response.getHeaders().get("Link")).containsExactly("<a b>; rel=x", "é\n");
            assertThat(response.getBody()).containsExactly(receipt(1));
            assertThat(payments.inherited("a")).containsExactly(receipt(2));
            assertThat(payments.text("a", 0)).isNull();
            payments.nothing("a", round);
        }
        assertThat(runs).hasValue(4);
        assertThat((String) redis.call("HGET", "distlock:idempotent:create:a", "result"))
                .contains("run_number")
                .doesNotContain("Receipt");
    }

    @Test
    void theBodyStillSeesTheCallersLock() {
        App app = start();
        app.locks().run(LockOptions.key("outer"), lock -> {
            meanwhile = () -> assertThat(LockContext.current()).isSameAs(lock);
            app.get(Payments.class).pay("a", 5);
        });
    }

    @Test
    void aFingerprintIgnoresOrderAndScaleButNoContent() {
        assertThat(Fingerprint.of(List.of(
                        new LinkedHashSet<>(List.of("a", "b")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)),
                        new BigDecimal("1.50"))))
                .isEqualTo(Fingerprint.of(List.of(
                        new LinkedHashSet<>(List.of("b", "a")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)).descendingMap(),
                        new BigDecimal("1.5"))));
        assertThat(Stream.of(
                                List.of("ab", "c"),
                                List.of("a", "bc"),
                                List.of("c", "ab"),
                                Arrays.asList("ab", null),
                                List.of("ab", "null"),
                                receipt(1),
                                receipt(2),
                                new ByteArrayResource(new byte[1]),
                                new byte[2],
                                Instant.EPOCH,
                                java.sql.Date.valueOf("2026-01-01"),
                                java.sql.Time.valueOf("10:00:00"))
                        .map(Fingerprint::of))
                .doesNotHaveDuplicates();
    }

    @Test
    void readsTheDocumentedLayout() {
        redis.call(
                "HSET",
                "distlock:idempotent:pay:a",
                "state",
                "done",
                "token",
                1,
                "fingerprint",
                "968e4a4a47be45186f05eb8e66288aaca3e1611ba9e617e53c787f1978042ab3",
                "result",
                "{\"runNumber\":9,\"amounts\":[1.10]}");

        assertThat(payments().pay("a", 5)).isEqualTo(receipt(9));
    }

    private App start(Object... parts) {
        IntSupplier work = () -> {
            int run = runs.incrementAndGet();
            meanwhile.run();
            return run;
        };
        return app(Database.class, Payments.class, App.bean(IntSupplier.class, work), List.of(parts));
    }

    private Payments payments(Object... parts) {
        return start(parts).get(Payments.class);
    }

    private static Receipt receipt(int run) {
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

    static final class Crashing {
        private Crashing() {}

        public static void main(String[] properties) {
            new App(
                            List.of(properties),
                            Payments.class,
                            App.bean(IntSupplier.class, () -> new CompletableFuture<Integer>().join()))
                    .get(Payments.class)
                    .pay("a", 5);
        }
    }
}
