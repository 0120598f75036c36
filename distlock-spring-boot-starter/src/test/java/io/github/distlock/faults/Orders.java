package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Orders and refunds on one small item of three segments after another, each until it is sold out. */
final class Orders implements Workload {
    private static final int UNITS = 50;

    private final Map<String, StockOrder> open = new HashMap<>();
    private final Map<String, Long> sold = new HashMap<>();
    private final Set<String> created = ConcurrentHashMap.newKeySet();
    private int item;
    private long orders;
    private long sales;
    private long refunds;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        int quantity = 1 + random.nextInt(3);
        String[] given = history.ask("begin", quantity).split(",", -1);
        StockOrder order = StockOrder.of(given[0], given[1], quantity);
        StockTemplate stock = app.stock();
        if (created.add(Thread.currentThread() + order.item())) {
            insist(() -> stock.create(order.item(), UNITS, StockOptions.segments(3)));
        }
        DeductResult result = insist(() -> stock.deduct(order));
        if (result.isSuccess() && random.nextInt(4) == 0) {
            insist(() -> stock.refund(order));
            history.ask("refunded", order.orderId());
        } else {
            history.ask(result.isSuccess() ? "sold" : result, order.orderId());
        }
        Workload.pause(200);
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        if (words.get(0).equals("begin")) {
            StockOrder order = StockOrder.of(item(), String.valueOf(++orders), Integer.parseInt(words.get(1)));
            open.put(order.orderId(), order);
            return order.item() + "," + order.orderId();
        }
        StockOrder order = open.remove(words.get(1));
        sold.putIfAbsent(order.item(), 0L);
        switch (words.get(0)) {
            case "sold" -> {
                sold.merge(order.item(), (long) order.quantity(), Long::sum);
                sales++;
            }
            case "refunded" -> refunds++;
            default -> item += order.item().equals(item()) ? 1 : 0;
        }
        return "noted";
    }

    /** The one that is on sale. */
    synchronized String item() {
        return "item" + item;
    }

    @Override
    public synchronized long progress() {
        return sales;
    }

    @Override
    public synchronized String check(App app) {
        StockTemplate stock = app.stock();
        // What a killed client left open is refunded, as the manual advises.
        open.values().stream()
                .filter(order -> sold.containsKey(order.item()))
                .forEach(order -> insist(() -> stock.refund(order)));
        assertThat(sold.entrySet().stream()
                        .filter(each -> each.getValue() + stock.remaining(each.getKey()) != UNITS)
                        .map(each -> each + " sold, " + stock.remaining(each.getKey()) + " left"))
                .as("items whose %d units are not either sold or left", UNITS)
                .isEmpty();
        return "%d orders, %d refunds".formatted(sales, refunds);
    }
}
