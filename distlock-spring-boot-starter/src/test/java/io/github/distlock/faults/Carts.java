package io.github.distlock.faults;

import static io.github.distlock.stock.OrderStatus.CONFIRMED;
import static io.github.distlock.stock.OrderStatus.EXPIRED;
import static io.github.distlock.stock.OrderStatus.RESERVED;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;

/**
 * Carts of two items, which are confirmed at once or at about the moment at which they expire, or released, or abandoned. Some are
 * then refunded in part. Each pair of items is sold until a cart is refused.
 */
final class Carts implements Workload {
    private static final int UNITS = 40;
    private static final Duration HOLD = Duration.ofMillis(200);

    /** For a buyer who pays at once. On a slow machine, these carts may be the only ones that are confirmed in time. */
    private static final Duration LONG_HOLD = Duration.ofSeconds(10);

    /** For each order, the last state that its client was told, if any. */
    private final Map<String, String> told = new LinkedHashMap<>();

    private final Set<String> created = ConcurrentHashMap.newKeySet();
    private int pair;
    private long confirmed;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        String id = history.ask("begin");
        List<String> items = itemsOf(id);
        if (created.add(Thread.currentThread() + items.get(0))) {
            items.forEach(item -> insist(() ->
                    app.stock().create(item, UNITS, StockOptions.segments(3).limitPerBuyer(UNITS))));
        }
        CheckoutTemplate checkout = app.checkout();
        Cart cart = Cart.of(id)
                .by("buyer" + random.nextInt(5))
                .add(items.get(0), 1 + random.nextInt(2))
                .add(items.get(1), 2);
        int fate = random.nextInt(8);
        boolean prompt = fate > 1 && random.nextInt(5) == 0;
        OrderState state = insist(() -> checkout.reserve(cart, prompt ? LONG_HOLD : HOLD));
        if (state.status() == RESERVED && fate > 0) {
            Duration left = Duration.between(Instant.now(), state.expiresAt().orElseThrow());
            Workload.pause(prompt ? 0 : left.toMillis() - random.nextInt(-5, 30));
            // A second call races with the first, and with the sweepers.
            Future<OrderState> rival = inThread(() -> insist(
                    () -> fate == 1 ? checkout.release(id) : hasty.checkout().confirm(id)));
            state = insist(() -> checkout.confirm(id));
            assertThat(finish(rival).status()).isEqualTo(state.status());
        }
        if (state.status() == CONFIRMED) {
            history.ask("told", id, state.status());
            if (fate > 5) {
                state = insist(() -> checkout.refund(id, "r", items.get(1), 1));
            }
        }
        history.ask("told", id, describe(state));
        Workload.pause(100);
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        if (words.get(0).equals("begin")) {
            String id = "pair" + pair + "/" + told.size();
            told.put(id, "");
            return id;
        }
        told.put(words.get(1), words.get(2).startsWith("RESERVED") ? "EXPIRED" : words.get(2));
        pair += words.get(2).startsWith("SOLD_OUT") && words.get(1).startsWith("pair" + pair + "/") ? 1 : 0;
        confirmed += words.get(2).equals("CONFIRMED") ? 1 : 0;
        return "noted";
    }

    @Override
    public synchronized long progress() {
        return confirmed;
    }

    /** The run has seen the index empty, so the clients' sweepers have settled every order. */
    @Override
    public synchronized String check(App app) {
        Map<String, Long> sold = new TreeMap<>();
        Map<OrderStatus, Integer> ends = new EnumMap<>(OrderStatus.class);
        told.forEach((id, last) -> {
            OrderState state = insist(() -> app.checkout().status(id));
            boolean mayBeForgotten = last.startsWith("SOLD_OUT") || last.startsWith("LIMIT_REACHED");
            assertThat(describe(state))
                    .as("the order %s", id)
                    .startsWith(mayBeForgotten && state.status() == OrderStatus.UNKNOWN ? "UNKNOWN" : last);
            ends.merge(state.status(), 1, Integer::sum);
            state.lines()
                    .forEach((item, quantity) ->
                            sold.merge(item, state.status() == CONFIRMED ? quantity : 0, Long::sum));
        });
        assertThat(sold)
                .allSatisfy((item, units) -> assertThat(units + app.stock().remaining(item))
                        .as("units of %s that are sold or left", item)
                        .isEqualTo(UNITS));
        assertThat(sold.values()).allMatch(units -> units <= UNITS);
        assertThat(ends).containsKeys(CONFIRMED, EXPIRED).doesNotContainKey(RESERVED);
        return "%d carts %s".formatted(told.size(), ends);
    }

    private static List<String> itemsOf(String id) {
        return List.of(id.split("/")[0] + "a", id.split("/")[0] + "b");
    }

    private static String describe(OrderState state) {
        return state.status() + state.lines().values().toString().replace(" ", "");
    }
}
