package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.faults.ShopService.Step;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionException;

/**
 * One item after another is sold out, by orders and by carts, with a limit of 1. Each buyer has two orders. One transaction in ten rolls
 * back, and some orders come again or are refunded. Any client may be the one.
 */
final class Purchases implements Workload {
    private static final Set<String> SOLD = Set.of("DEDUCTED", "ALREADY_DEDUCTED", "CONFIRMED");

    /** Each order's item, by its number. */
    private final List<Integer> orders = new ArrayList<>();

    private final Set<Integer> sold = new HashSet<>();
    private final Set<Integer> refunding = new HashSet<>();
    private final Set<String> repeatsOfSold = new HashSet<>();
    private final List<String> refusedRepeats = new ArrayList<>();
    private final Map<String, Integer> results = new TreeMap<>();
    private int item;
    private int soldOuts;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        String[] task =
                history.ask("begin", random.nextInt(20), random.nextInt(40)).split(":", -1);
        int number = Integer.parseInt(task[1]);
        StockOrder order = order(Integer.parseInt(task[0]), number);
        Step chosen = List.of(Step.values()).get(random.nextInt(Step.values().length));
        AtomicInteger skipped = new AtomicInteger(chosen == Step.BEFORE_A_STATEMENT ? random.nextInt(4) : 0);
        Consumer<Step> reached = step -> {
            if (step == chosen && skipped.getAndDecrement() == 0) {
                history.ask("enter", step);
            }
        };
        ShopService shop = hasty.get(ShopService.class);
        boolean rollsBack = random.nextInt(10) == 0;
        String result;
        try {
            reached.accept(Step.BEFORE_THE_CALL);
            try {
                result = task[2].equals("refund")
                        ? shop.refund(order, rollsBack, reached)
                        : shop.buy(order, isCart(number), rollsBack, reached);
            } catch (UnknownItemException e) {
                shop.open(order.item());
                result = "OPENED";
            }
            reached.accept(Step.AFTER_THE_CALL);
        } catch (StoreUnavailableException | OutcomeUnknownException | DataAccessException | TransactionException e) {
            result = e instanceof DistlockException ? e.getClass().getSimpleName() : "database";
            Workload.pause(20);
        }
        history.ask("answer", number, result);
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        if (words.get(0).equals("begin")) {
            return begin(thread, Integer.parseInt(words.get(1)), Integer.parseInt(words.get(2)));
        }
        if (words.get(0).equals("answer")) {
            answered(thread, Integer.parseInt(words.get(1)), words.get(2));
        }
        return "noted";
    }

    @Override
    public synchronized long progress() {
        return sold.size();
    }

    @Override
    public void createTables(JdbcTemplate database) {
        database.batchUpdate("create table orders (item text, id text, buyer text)", "create index on orders (id)");
    }

    @Override
    public synchronized List<String> violations(JdbcTemplate database) {
        List<String> found = new ArrayList<>(refusedRepeats);
        found.addAll(database.queryForList(
                "select item || ' has ' || count(distinct id) || ' orders from ' || count(distinct buyer) || ' buyers' from orders"
                        + " group by item having count(distinct id) > ? or count(distinct buyer) < count(distinct id)",
                String.class,
                ShopService.UNITS));
        // Two confirmations of one cart can both find no row, which is the shop's own race.
        found.addAll(database.queryForList(
                "select id || ' is sold twice' from orders where id like 'order%' group by id having count(*) > 1",
                String.class));
        return found;
    }

    /** What is left of each item must still sell. */
    @Override
    public synchronized String check(App app) {
        ShopService shop = app.get(ShopService.class);
        JdbcTemplate database = new JdbcTemplate(app.get(Pool.class));
        AtomicInteger late = new AtomicInteger(orders.size() + 2);
        for (int each = 0; each <= item; each++) {
            int number = each;
            shop.open("item " + number);
            eventually(() -> {
                while (shop.buy(order(number, 6 * late.incrementAndGet() + 1), false, false, step -> {})
                        .equals("DEDUCTED")) {
                    results.merge("sold at the end", 1, Integer::sum);
                }
                assertThat(database.queryForObject(
                                "select count(distinct id) from orders where item = ?",
                                Integer.class,
                                "item " + number))
                        .as("the orders of item %d", number)
                        .isEqualTo(ShopService.UNITS);
            });
        }
        assertThat(violations(database)).isEmpty();
        assertThat(database.queryForList("select id from orders", String.class))
                .containsAll(sold.stream()
                        .filter(number -> !refunding.contains(number))
                        .map(number -> order(orders.get(number), number).orderId())
                        .toList());
        return "%d items with %d orders, answers %s".formatted(item + 1, (item + 1) * ShopService.UNITS, results);
    }

    private String begin(String thread, int kind, int back) {
        int number = kind < 5 && orders.size() > back ? orders.size() - 1 - back : orders.size();
        if (number == orders.size()) {
            orders.add(item);
        }
        boolean refunds = kind == 0 && !isCart(number) && sold.contains(number);
        if (refunds) {
            refunding.add(number);
        }
        repeatsOfSold.remove(thread);
        if (sold.contains(number)) {
            repeatsOfSold.add(thread);
        }
        return orders.get(number) + ":" + number + ":" + (refunds ? "refund" : "buy");
    }

    private void answered(String thread, int number, String result) {
        results.merge(result, 1, Integer::sum);
        if (SOLD.contains(result)) {
            sold.add(number);
        } else if (repeatsOfSold.contains(thread)
                && result.matches("SOLD_OUT|LIMIT_REACHED|EXPIRED|RELEASED|UNKNOWN")) {
            refusedRepeats.add("a repeat of the sold order " + number + " was told " + result);
        }
        if (result.equals("SOLD_OUT") && orders.get(number) == item && ++soldOuts % 20 == 0) {
            item++;
        }
    }

    private static boolean isCart(int number) {
        return number % 3 == 0;
    }

    private static StockOrder order(int item, int number) {
        return StockOrder.of("item " + item, (isCart(number) ? "cart" : "order") + number, 1)
                .by("buyer " + number / 2);
    }
}
