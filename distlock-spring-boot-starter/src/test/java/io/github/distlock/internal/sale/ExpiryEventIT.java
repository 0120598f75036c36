package io.github.distlock.internal.sale;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.event.SourceFilteringListener;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionTemplate;

@ServerDependent
class ExpiryEventIT extends OnEachStore {
    private static final Duration BRIEF = Duration.ofMillis(1);

    private final List<String> heard = new CopyOnWriteArrayList<>();
    private App seller;
    private CheckoutTemplate checkout;

    record Listener(Consumer<CartExpiredEvent> action) {
        @EventListener
        void on(CartExpiredEvent event) {
            action.accept(event);
        }
    }

    @BeforeEach
    void open() {
        heard.clear();
        seller = shop();
        checkout = seller.checkout();
        seller.stock().create("phone", 100, ANY);
    }

    @Test
    void eachExpiredCartComesToOneInstanceAfterItsUnitsAreBackAndNoOtherDoes() {
        CompletableFuture<CartExpiredEvent> first = new CompletableFuture<>();
        CompletableFuture<Long> left = new CompletableFuture<>();
        Stream.of(1, 2)
                .forEach(instance -> worker(event -> {
                    first.complete(event);
                    left.complete(seller.stock().remaining("phone"));
                }));
        Stream.of("sold", "released", "held").forEach(id -> checkout.reserve(cart(id), HOLD));
        checkout.confirm("sold");
        checkout.release("released");
        checkout.reserve(cart("refused").add("phone", 100), HOLD);

        expire("first");
        assertThat(finish(first)).isEqualTo(new CartExpiredEvent("first", checkout.status("first")));
        assertThat(finish(first).order().lines()).containsEntry("phone", 1L);
        assertThat(finish(left)).isEqualTo(98);
        List<String> ids = IntStream.range(0, 60).mapToObj(i -> "o" + i).toList();
        ids.forEach(this::expire);

        awaitHeard(61);
        assertThat(heard).containsAll(ids).doesNotHaveDuplicates();
        assertThat(redis.keys("distlock:checkout:*}:o*")).allMatch(key -> (Long) redis.call("TTL", key) > 0);
    }

    @Test
    void anApplicationWithNoListenerLeavesItToOneThatStartsLater() {
        App other = shop(App.bean(SourceFilteringListener.class, new SourceFilteringListener(this, event -> {})));
        other.checkout();
        expire("o");
        eventually(() -> assertThat(queues()).singleElement().matches(key -> (Long) redis.call("TTL", key) > 0));
        assertThat(checkout.release("o").status()).isEqualTo(OrderStatus.EXPIRED);

        worker(event -> {});

        awaitHeard(1);
    }

    @Test
    void theApplicationsListenerForAllEventsGetsItToo() {
        App app = shop((App.Setup) context -> context.addApplicationListener(
                ApplicationListener.<CartExpiredEvent>forPayload(event -> heard.add(event.orderId()))));

        expire("o");
        app.checkout();

        awaitHeard(1);
    }

    @Test
    void aLambdaForAnotherEventTakesNoneWhileTheRealListenerIsDown() throws Exception {
        App down = worker(event -> {});
        eventually(() -> assertThat(redis.keys("distlock:checkout:listeners")).isNotEmpty());
        down.close();
        ApplicationListener<ContextRefreshedEvent> lambda = event -> {};
        shop((App.Setup) context -> context.addApplicationListener(lambda)).checkout();

        expire("o");
        eventually(() -> assertThat(queues()).isNotEmpty());
        holdsFor(ofSeconds(1), () -> assertThat(queues()).isNotEmpty());
        worker(event -> {});

        awaitHeard(1);
    }

    @Test
    void aListenerWithADatabaseAdoptsNoItemOfAnApplicationThatHasNone() {
        App alone = app("distlock.lua.timeout=60s");
        alone.stock().create("tea", 1, ANY);
        worker(event -> {});

        alone.checkout().reserve(Cart.of("o").add("tea", 1), BRIEF);

        awaitHeard(1);
        assertThat(alone.stock().deduct(StockOrder.of("tea", "next", 1))).isEqualTo(DeductResult.DEDUCTED);
    }

    @Test
    void itComesAgainUntilTheListenerSucceedsAndHoldsUpNoOther(CapturedOutput log) {
        AtomicBoolean failing = new AtomicBoolean(true);
        SimpleApplicationEventMulticaster lenient = new SimpleApplicationEventMulticaster();
        lenient.setTaskExecutor(new SimpleAsyncTaskExecutor());
        lenient.setErrorHandler(failure -> {});
        worker(
                event -> assertThat(failing.get() && event.orderId().equals("bad"))
                        .isFalse(),
                (App.Setup) context -> context.registerBean(
                        "applicationEventMulticaster", SimpleApplicationEventMulticaster.class, () -> lenient));

        expire("bad");
        eventually(() -> assertThat(Collections.frequency(heard, "bad")).isGreaterThan(1));
        expire("good");
        eventually(() -> assertThat(heard).contains("good"));
        assertThat(queues()).isNotEmpty();
        failing.set(false);

        eventually(() -> assertThat(queues()).isEmpty());
        assertThat(log).contains("The CartExpiredEvent of 'bad' has failed");
    }

    @Test
    void aSlowListenerKeepsItsEventAndOneThatDiesDoesNot() {
        CompletableFuture<Boolean> never = new CompletableFuture<>();
        closing(() -> never.complete(true));
        Relay wire = relay();
        worker(event -> never.join(), wire);
        expire("o");
        eventually(() -> assertThat(heard).containsExactly("o"));
        LongSupplier due = () -> Long.parseLong((String) redis.call("ZSCORE", queues().get(0), "o"));
        long firstLease = due.getAsLong();
        eventually(() -> assertThat(due.getAsLong()).isGreaterThan(firstLease));

        wire.close();
        worker(event -> {});

        awaitHeard(2);
    }

    @Test
    void aListenerThatHangsHoldsUpNoOtherCart() {
        CompletableFuture<Boolean> never = new CompletableFuture<>();
        closing(() -> never.complete(true));
        worker(event -> CompletableFuture.anyOf(
                        event.orderId().equals("stuck") ? never : CompletableFuture.completedFuture(true))
                .join());
        expire("stuck");
        eventually(() -> assertThat(heard).contains("stuck"));

        IntStream.range(0, 64).forEach(i -> expire("o" + i));

        eventually(() -> assertThat(Set.copyOf(heard)).hasSize(65));
    }

    @Test
    void itOutlastsAShortOrderTtlWhileItFails() {
        seller.close();
        AtomicBoolean failing = new AtomicBoolean(true);
        App brief = worker(event -> assertThat(failing).isFalse(), "distlock.stock.order-ttl=60s");
        brief.checkout().reserve(cart("o"), BRIEF);

        eventually(() -> assertThat(List.of(recordOf("o"), queues().get(0)))
                .allMatch(key -> (Long) redis.call("TTL", key) > 3600));
        failing.set(false);

        eventually(() -> assertThat((Long) redis.call("TTL", recordOf("o"))).isBetween(1L, 60L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConfirmationThatIsOpenAtTheExpiryDecidesWhetherItComes(boolean commits) {
        App app = worker(event -> {}, ledger ? List.of() : List.of(Database.class, "distlock.stock.store=redis"));
        checkout.reserve(cart("o"), HOLD);

        new TransactionTemplate(app.get(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            app.checkout().confirm("o");
            redis.call("HSET", recordOf("o"), "expires", 1);
            redis.keys("distlock:checkout:*}").forEach(index -> redis.call("ZADD", index, "XX", 0, "o"));
            eventually(() -> assertThat(queues()).hasSize(ledger ? 1 : 0));
            if (!commits) {
                status.setRollbackOnly();
            }
        });

        awaitHeard(commits ? 0 : 1);
        assertThat(checkout.status("o").status()).isEqualTo(commits ? OrderStatus.CONFIRMED : OrderStatus.EXPIRED);
    }

    @Test
    void aSoldCartThatASnapshotBringsBackAsReservedHasNone() {
        checkout.reserve(cart("o"), HOLD);
        redis.call("SAVE");
        checkout.confirm("o");
        eventually(() -> assertThat(redis.keys("distlock:checkout:*}")).isEmpty());
        redis.crashToSnapshot();
        redis.call("HSET", recordOf("o"), "expires", 1);
        checkout.status("o");
        eventually(() -> assertThat(queues()).isNotEmpty());

        worker(event -> {});

        // Redis alone has forgotten the sale.
        awaitHeard(ledger ? 0 : 1);
    }

    @Test
    void itComesFromEachMasterOfACluster() {
        Cluster cluster = closing(new Cluster(false));
        App app = worker(event -> {}, "redis.address=", cluster);
        app.stock().create("tea", 100, ANY);

        IntStream.range(0, 48)
                .forEach(i -> app.checkout().reserve(Cart.of("o" + i).add("tea", 1), BRIEF));

        eventually(() -> assertThat(Set.copyOf(heard)).hasSize(48));
    }

    @Test
    void aListenerThatCannotReportItsFailureStopsStartUp() {
        assertThat(App.refusal(redis, Later.class)).contains("Later.on returns before");
        assertThat(App.refusal(redis, Promising.class)).contains("Promising.on returns before");
        assertThat(App.refusal(redis, AfterCommit.class)).contains("AfterCommit.on would never get", "@EventListener");
    }

    private App worker(Consumer<CartExpiredEvent> action, Object... parts) {
        return shop(
                App.bean(Listener.class, new Listener(event -> {
                    heard.add(event.orderId());
                    action.accept(event);
                })),
                List.of(parts));
    }

    private void expire(String id) {
        checkout.reserve(cart(id), BRIEF);
    }

    private List<String> queues() {
        return redis.keys("distlock:checkout:*}!");
    }

    private void awaitHeard(int events) {
        eventually(() -> {
            assertThat(queues()).isEmpty();
            assertThat(heard).hasSize(events);
        });
    }

    static class Later {
        @Async
        @EventListener
        void on(CartExpiredEvent event) {}
    }

    static class Promising {
        @EventListener(CartExpiredEvent.class)
        CompletableFuture<Void> on() {
            return new CompletableFuture<>();
        }
    }

    @EnableTransactionManagement
    static class AfterCommit {
        @TransactionalEventListener
        void on(CartExpiredEvent event) {}
    }
}
