package io.github.distlock.internal.checkout;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Random calls through two instances get the answers of a {@link PlainShop}, and leave its units. */
public final class ModelRun {
    private static final Duration HOLD = Duration.ofMinutes(15);

    private final PlainShop model = new PlainShop();
    private final String phone = "{ph} one:库" + UUID.randomUUID();
    private final List<String> items = List.of(phone, "cover " + UUID.randomUUID(), "case " + UUID.randomUUID());
    private final String closed = "closed " + UUID.randomUUID();
    private final Map<String, Cart> carts = new HashMap<>();
    private final Set<Object> seen = new HashSet<>();
    private final Random random;
    private final Consumer<String> endHold;

    /**
     * A run with items of its own.
     *
     * @param endHold lets the hold of an order run out, if it has a cart
     */
    public ModelRun(long seed, Consumer<String> endHold) {
        this.random = new Random(seed);
        this.endHold = endHold;
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("checkout.seeds", 3));
    }

    /**
     * Makes the calls.
     *
     * @param settleAll sweeps until no order is reserved or unsettled
     */
    public void run(App one, App other, Runnable settleAll) {
        StockTemplate stock = one.stock();
        items.forEach(item -> create(stock, item));
        stock.create(closed, 9, StockOptions.segments(2).onSale(Instant.MIN, Instant.EPOCH));
        for (int step = 0; step < 600; step++) {
            call(random.nextBoolean() ? one : other, step);
            assertThat(items)
                    .as("after step %d", step)
                    .map(stock::remaining)
                    .isEqualTo(items.stream().map(model::remaining).toList());
        }
        assertThat(seen)
                .containsAll(List.of(OrderStatus.values()))
                .contains(IllegalArgumentException.class, IllegalStateException.class);
        carts.keySet().forEach(id -> {
            model.expire(id);
            endHold.accept(id);
        });
        settleAll.run();
        assertThat(items)
                .map(stock::remaining)
                .isEqualTo(items.stream().map(model::remaining).toList());
    }

    private void call(App app, int step) {
        CheckoutTemplate real = app.checkout();
        // The ids drift, so that each meets a few calls of every kind.
        String id = "o" + (step / 6 + random.nextInt(3));
        String item = items.get(random.nextInt(items.size()));
        int quantity = 1 + random.nextInt(2);
        if (step % 12 == 0 && real.status(id).status() == OrderStatus.UNKNOWN) {
            // The model never hears of it, since the id stays free.
            OrderStatus refusal = real.reserve(Cart.of(id).add(closed, 1), HOLD).status();
            assertThat(refusal).isEqualTo(OrderStatus.NOT_ON_SALE);
            seen.add(refusal);
        }
        switch (random.nextInt(20)) {
            case 0, 1, 2, 3, 4, 5 -> {
                Cart cart = random.nextInt(8) == 0 ? anyCart(id) : carts.computeIfAbsent(id, this::anyCart);
                carts.putIfAbsent(id, cart);
                same(step, () -> real.reserve(cart, HOLD), () -> model.reserve(cart));
            }
            case 6, 7, 8, 9 -> same(step, () -> real.confirm(id), () -> model.confirm(id));
            case 10 -> same(step, () -> real.release(id), () -> model.release(id));
            case 11, 12 -> {
                endHold.accept(id);
                same(step, () -> real.status(id), () -> model.expire(id));
            }
            case 13, 14, 15, 16 -> {
                String refundId = "r" + random.nextInt(3);
                same(
                        step,
                        () -> real.refund(id, refundId, item, quantity),
                        () -> model.refund(id, refundId, item, quantity));
            }
            case 17, 18 -> {
                long delta = random.nextInt(-6, 9);
                same(
                        step,
                        () -> app.get(StockAdmin.class).adjust(item, delta, id),
                        () -> model.adjust(item, delta, id));
            }
            default -> {
                if (random.nextBoolean()) {
                    app.stock().delete(item);
                    create(app.stock(), item);
                } else {
                    StockOrder order =
                            StockOrder.of(item, "plain" + step, quantity).by(anyBuyer());
                    boolean sells = model.deduct(order);
                    assertThat(app.stock().deduct(order).isSuccess()).isEqualTo(sells);
                }
            }
        }
    }

    private void create(StockTemplate through, String item) {
        int units = 4 + random.nextInt(12);
        int limit = item.equals(phone) ? 3 : 0;
        StockOptions options = StockOptions.segments(1 + random.nextInt(4));
        through.create(item, units, limit == 0 ? options : options.limitPerBuyer(limit));
        model.create(item, units, limit);
    }

    private Cart anyCart(String id) {
        Cart cart = Cart.of(id).by(anyBuyer());
        for (int lines = 1 + random.nextInt(3); lines > 0; lines--) {
            cart = cart.add(items.get(random.nextInt(items.size())), 1 + random.nextInt(3));
        }
        return cart;
    }

    private String anyBuyer() {
        return "buyer" + random.nextInt(4);
    }

    private void same(int step, Supplier<?> real, Supplier<?> plain) {
        Object expected = outcome(plain);
        assertThat(outcome(real)).as("step %d", step).isEqualTo(expected);
        seen.add(expected instanceof PlainShop.Seen state ? state.status() : expected);
    }

    private static Object outcome(Supplier<?> call) {
        try {
            Object result = call.get();
            return result instanceof OrderState state ? PlainShop.Seen.of(state) : result;
        } catch (IllegalArgumentException | IllegalStateException e) {
            return e.getClass();
        }
    }
}
