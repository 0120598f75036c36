package io.github.distlock.simulation;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Refund;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.stock.StockStore;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One sale on a few instances, whose orders, carts and faults all follow from its seed. Only the network and the keys are simulated. */
final class Sale {
    private static final int ACTIVE_MILLIS = 500;
    private static final int LIMIT = 3;
    private static final Duration TIMEOUT = ofMillis(400);
    private static final List<String> ITEMS = List.of("limited", "plain");
    private static final List<String> BUYERS = List.of("ann", "bob", "cyd");

    private final World world;
    private final ScriptedRedis redis;
    private final List<Seller> sellers = new ArrayList<>();
    private final List<Books> books;
    private final Map<String, StockOrder> orders = new TreeMap<>();
    private final Map<String, Cart> carts = new TreeMap<>();
    private final Map<String, List<Object>> answers = new HashMap<>();
    private final Map<CompletableFuture<?>, Seller> calls = new LinkedHashMap<>();
    private boolean changed;

    private final class Seller {
        final VirtualTime.Jvm jvm = world.time.newJvm();

        /** Several, as there are to a real server, so that calls overtake each other. */
        final List<FaultyLink> links;

        final Stock stock;
        final Checkout checkout;
        boolean dead;

        Seller(String name) {
            links = Stream.generate(() -> new FaultyLink(world, Runnable::run, jvm, name))
                    .limit(3)
                    .toList();
            StockStore store = redis.through((script, deadline) -> world.pick(links)
                    .call(
                            () -> {
                                changed = true;
                                return script.get();
                            },
                            true,
                            deadline));
            StockContext context = new StockContext(
                    store,
                    new StockProperties(Duration.ofDays(7), true, StockProperties.Store.REDIS),
                    TIMEOUT,
                    jvm,
                    world.random);
            Catalog catalog = new Catalog(context);
            stock = new Stock(context, catalog);
            checkout = new Checkout(context, catalog, Telemetry.NONE);
        }

        void kill() {
            dead = true;
            jvm.pause(World.millis(1_000_000));
        }
    }

    /** @param edit changes the scripts, so that a test can break a rule */
    Sale(long seed, UnaryOperator<String> edit) {
        this.world = new World(seed, 0, 0);
        this.redis = new ScriptedRedis(() -> NANOSECONDS.toMillis(world.time.now()), edit);
        this.books =
                ITEMS.stream().map(item -> new Books(redis.keyspace(), item)).toList();
        List.of("A", "B").forEach(name -> sellers.add(new Seller(name)));
    }

    /** Throws at the first step that loses or doubles a unit, or if the end does not match the answers. */
    void run() {
        for (String item : ITEMS) {
            StockOptions options = StockOptions.segments(1 + world.random.nextInt(4));
            if (world.oneIn(5)) {
                Instant start = Instant.ofEpochMilli(NANOSECONDS.toMillis(world.time.now() + world.upTo(100)));
                options = options.onSale(start, start.plusMillis(ACTIVE_MILLIS / 2));
            }
            await(sellers.get(0)
                    .stock
                    .create(
                            item,
                            2 + world.random.nextInt(12),
                            item.equals("limited") ? options.limitPerBuyer(LIMIT) : options));
        }
        planFaults();
        for (int i = 0; i < 30; i++) {
            Seller seller = world.pick(sellers);
            seller.jvm.later(world.upTo(world.oneIn(2) ? 10 : ACTIVE_MILLIS), () -> call(seller));
        }
        runFor(1500);
        world.faults.clear();
        runFor(2500);
        checkTheEnd(sellers.get(0));
    }

    List<World.Event> events() {
        return world.events();
    }

    private void call(Seller seller) {
        int number = world.random.nextInt(6);
        StockOrder order = orders.computeIfAbsent(
                "o" + number,
                id -> StockOrder.of(world.pick(ITEMS), id, quantity()).by(world.pick(BUYERS)));
        Cart cart = carts.computeIfAbsent(
                "c" + number % 4,
                id -> Cart.of(id)
                        .by(world.pick(BUYERS))
                        .add("plain", quantity())
                        .add("limited", quantity()));
        String id = cart.orderId();
        switch (world.random.nextInt(13)) {
            case 0, 1, 2 -> note(seller, "deduct " + order.orderId(), seller.stock.deduct(order));
            case 3 -> note(seller, "refund " + order.orderId(), seller.stock.refund(order));
            case 4 ->
                note(
                        seller,
                        "adjust",
                        world.oneIn(2)
                                ? seller.stock.add(order.item(), 2)
                                : seller.stock.adjust(order.item(), number - 3, "a" + number));
            case 5, 6, 7 -> note(seller, id, seller.checkout.reserve(cart, ofMillis(world.pick(List.of(5, 100, 600)))));
            case 8, 9 -> note(seller, id, seller.checkout.confirm(id));
            case 10 -> note(seller, id, seller.checkout.release(id));
            case 11 -> note(seller, id, seller.checkout.extend(id, ofMillis(world.pick(List.of(5, 600)))));
            default -> note(seller, id, seller.checkout.refund(id, new Refund("r" + number, order.item(), 1)));
        }
    }

    private void note(Seller seller, String subject, CompletableFuture<?> call) {
        calls.put(call, seller);
        List<Object> known = answers.computeIfAbsent(subject, first -> new ArrayList<>());
        call.whenComplete((result, failure) -> {
            Object answer = failure != null
                    ? Futures.cause(failure).getClass()
                    : result instanceof OrderState state ? state.status() : result;
            world.record(answer, subject);
            known.add(answer);
        });
    }

    private void planFaults() {
        EnumSet.range(World.Fault.SLOW_MESSAGE, World.Fault.LATE_COPY).stream()
                .filter(fault -> world.oneIn(2))
                .forEach(world.faults::add);
        plan(World.Fault.PARTITION, () -> world.pick(world.pick(sellers).links).cut(world.upTo(600)));
        plan(World.Fault.PAUSE, () -> world.pick(sellers).jvm.pause(world.upTo(600)));
        plan(World.Fault.SHUTDOWN, sellers.get(1)::kill);
    }

    private void plan(World.Fault fault, Runnable strike) {
        if (world.oneIn(3)) {
            world.time.at(world.time.now() + world.upTo(world.oneIn(2) ? 15 : ACTIVE_MILLIS), () -> {
                world.record(fault, "");
                strike.run();
            });
        }
    }

    private void checkTheEnd(Seller survivor) {
        calls.forEach((call, seller) ->
                assertThat(call.isDone() || seller.dead).as("every call ends").isTrue());
        assertThat(answers.values().stream().flatMap(List::stream).filter(Class.class::isInstance))
                .isSubsetOf(
                        StoreUnavailableException.class,
                        OutcomeUnknownException.class,
                        IllegalStateException.class,
                        IllegalArgumentException.class);
        Map<String, Long> bought = new HashMap<>();
        orders.values().forEach(order -> bought.merge(order.item() + order.buyer(), checkOrder(order), Long::sum));
        carts.values()
                .forEach(cart -> checkCart(cart, survivor)
                        .forEach((item, kept) -> bought.merge(item + cart.buyer(), kept, Long::sum)));
        BUYERS.forEach(buyer -> assertThat(bought.getOrDefault("limited" + buyer, 0L))
                .as("the units of %s", buyer)
                .isLessThanOrEqualTo(LIMIT));
        for (Books item : books) {
            long left = item.given() - item.held(key -> true);
            assertThat(await(survivor.stock.remaining(item.item()))).isEqualTo(left);
            assertThat(List.of(
                            await(survivor.stock.adjust(item.item(), -left - 1, "more")),
                            await(survivor.stock.adjust(item.item(), -left, "all"))))
                    .as("the rest can be taken, and no more")
                    .containsExactly(false, true);
        }
    }

    /** Gives the units that the order holds. */
    private long checkOrder(StockOrder order) {
        List<Object> deducts = answers.getOrDefault("deduct " + order.orderId(), List.of());
        List<Object> refunds = answers.getOrDefault("refund " + order.orderId(), List.of());
        long held = books.get(ITEMS.indexOf(order.item())).held(key -> key.endsWith(":" + order.orderId()));
        assertThat(Collections.frequency(deducts, DeductResult.DEDUCTED))
                .as("%s is deducted once", order)
                .isLessThan(2);
        assertThat(Collections.frequency(refunds, true))
                .as("%s is refunded once", order)
                .isLessThan(2);
        if (refunds.contains(true)) {
            assertThat(held).as("a refunded order holds nothing").isZero();
        } else if (deducts.contains(DeductResult.DEDUCTED) && !answers.containsKey("refund " + order.orderId())) {
            assertThat(held).as("a deducted order holds its units").isEqualTo(order.quantity());
        }
        return held;
    }

    /** Gives the units that the cart keeps of each item. They are read first, since a call would itself settle the cart. */
    private Map<String, Long> checkCart(Cart cart, Seller survivor) {
        Map<String, Long> held = books.stream()
                .collect(Collectors.toMap(Books::item, item -> item.held(key -> key.endsWith(":" + cart.orderId()))));
        OrderState state = await(survivor.checkout.status(cart.orderId()));
        boolean confirmed = state.status() == OrderStatus.CONFIRMED;
        assertThat(confirmed || !answers.getOrDefault(cart.orderId(), List.of()).contains(OrderStatus.CONFIRMED))
                .as("a confirmed cart stays confirmed")
                .isTrue();
        assertThat(held)
                .as("a cart holds what its record says")
                .isEqualTo(confirmed ? state.lines() : Map.of("limited", 0L, "plain", 0L));
        return held;
    }

    private void runFor(long millis) {
        long end = world.time.now() + World.millis(millis);
        while (world.time.step(end)) {
            if (changed) {
                changed = false;
                books.forEach(Books::assertConserved);
            }
        }
    }

    private <T> T await(CompletableFuture<T> call) {
        long end = world.time.now() + 2 * TIMEOUT.toNanos();
        while (!call.isDone()) {
            assertThat(world.time.step(end)).as("a call with no faults ends").isTrue();
        }
        return call.join();
    }

    private long quantity() {
        return 1L + world.random.nextInt(3);
    }
}
