package io.github.distlock.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.stock.StockStore;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.SqlServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Three instances sell one item from a ledger. At any step, Redis may forget any suffix of its writes, and an instance may pause or die. */
final class LedgerSale implements AutoCloseable {
    private static final String ITEM = "phone";
    private static final int UNITS = 6;
    private static final int ORDERS = 24;

    final Random random;
    final String url;
    final Map<String, Connection> rowLocks = new HashMap<>();
    final List<String> history = new ArrayList<>();
    private final SqlServer database = SqlServer.h2();
    private final Turns turns = new Turns();
    private final ScriptedRedis redis;
    private final List<Runnable> pasts = new ArrayList<>();
    private final Set<Integer> sold = new HashSet<>();

    private long steadySince = Long.MIN_VALUE;
    private boolean calm = true;

    /** @param edit changes each script's text */
    LedgerSale(long seed, UnaryOperator<String> edit) {
        random = new Random(seed);
        url = database.url();
        redis = new ScriptedRedis(() -> NANOSECONDS.toMillis(turns.now()), edit);
        pasts.add(redis.keyspace().snapshot());
        database.jdbc().execute("create table orders (id int, buyer int)");
    }

    void run() {
        turns.start(() -> new LedgerSeller(this, turns)
                .stock()
                .create(ITEM, UNITS, StockOptions.segments(1).limitPerBuyer(1)));
        turns.run();
        calm = false;
        IntStream.range(0, 3).forEach(instance -> turns.start(this::trade));
        turns.run();
        calm = true;
        turns.start(this::sellTheRest);
        turns.run();
    }

    /** The way to Redis for one instance. */
    StockStore store(Runnable step) {
        StockStore server = redis.through((script, deadline) -> {
            step.run();
            Reply reply = script.get();
            step.run();
            return completedFuture(reply);
        });
        return new StockStore() {
            @Override
            public CompletableFuture<Reply> run(Script script, List<String> keys, List<?> args, long deadline) {
                if (!script.name().equals("checkout/due")) {
                    pasts.add(redis.keyspace().snapshot());
                }
                return server.run(script, keys, args, deadline);
            }

            @Override
            public List<List<Integer>> slotsByMaster(IntStream slots) {
                return server.slotsByMaster(slots);
            }

            @Override
            public long steadySince() {
                return steadySince;
            }
        };
    }

    /** Now and then it outlasts a hold. */
    long delay() {
        return !calm && random.nextInt(1000) == 0 ? SECONDS.toNanos(5) : 1 + random.nextLong(MILLISECONDS.toNanos(2));
    }

    void maybeStrike(LedgerSeller seller) {
        int dice = calm ? -1 : random.nextInt(500);
        if (dice == 0) {
            history.add("dies");
            seller.kill();
        } else if (dice > 0 && dice < 4) {
            int past = dice == 1 ? random.nextInt(pasts.size()) : Math.max(0, pasts.size() - 1 - random.nextInt(30));
            history.add("forgets " + (pasts.size() - past));
            pasts.get(past).run();
            pasts.subList(past + 1, pasts.size()).clear();
            steadySince = turns.now();
        }
    }

    @Override
    public void close() {
        database.close();
    }

    private void trade() {
        LedgerSeller seller = new LedgerSeller(this, turns);
        for (int i = 0; i < 15; i++) {
            int number = random.nextInt(ORDERS);
            boolean wasSold = sold.contains(number);
            String result;
            try {
                result = act(seller, number);
            } catch (RuntimeException | LedgerSeller.Died e) {
                assertThat(e)
                        .matches(failure -> failure instanceof StoreUnavailableException
                                || failure instanceof OutcomeUnknownException
                                || history.contains("dies"));
                result = "fails";
                seller = seller.isDead() ? new LedgerSeller(this, turns) : seller;
            }
            history.add(number + " " + result);
            assertThat(wasSold && result.matches("SOLD_OUT|LIMIT_REACHED|RELEASED|EXPIRED|UNKNOWN"))
                    .as("a repeat of a sold order is refused: %s", history)
                    .isFalse();
            if (result.matches("(ALREADY_)?DEDUCTED|CONFIRMED")) {
                sold.add(number);
            }
            checkOrders();
        }
        seller.kill();
    }

    /** Every third order is a cart. */
    private String act(LedgerSeller seller, int number) {
        StockOrder order = StockOrder.of(ITEM, "o" + number, 1).by("buyer " + number / 2);
        boolean undoes = random.nextInt(4) == 0;
        boolean rollsBack = random.nextInt(5) == 0;
        boolean isCart = number % 3 == 0;
        if (isCart) {
            OrderState state = undoes
                    ? seller.checkout().release(order.orderId())
                    : seller.checkout()
                            .reserve(Cart.of(order.orderId()).by(order.buyer()).add(ITEM, 1), Duration.ofSeconds(1));
            if (state.status() != OrderStatus.RESERVED) {
                return state.status().name();
            }
        }
        return seller.transactions.execute(status -> {
            String result = isCart
                    ? seller.checkout().confirm(order.orderId()).status().name()
                    : undoes
                            ? "refund " + seller.stock().refund(order)
                            : seller.stock().deduct(order).name();
            if (result.matches("DEDUCTED|CONFIRMED")) {
                seller.jdbc.update("insert into orders values (?, ?)", number, number / 2);
            } else if (result.equals("refund true")) {
                seller.jdbc.update("delete from orders where id = ?", number);
            }
            if (rollsBack) {
                status.setRollbackOnly();
            }
            return rollsBack ? "rolls back" : result;
        });
    }

    private void sellTheRest() {
        turns.sleep(SECONDS.toNanos(10));
        LedgerSeller seller = new LedgerSeller(this, turns);
        long left = UNITS - checkOrders();
        assertThat(IntStream.range(0, UNITS + 1)
                        .filter(late -> seller.stock()
                                .deduct(StockOrder.of(ITEM, "late" + late, 1).by("late" + late))
                                .isSuccess())
                        .count())
                .as("the units that can still be sold: %s", history)
                .isEqualTo(left);
        seller.kill();
    }

    private long checkOrders() {
        Map<String, Object> counts = database.jdbc()
                .queryForMap("select count(distinct id) orders, count(distinct buyer) buyers from orders");
        assertThat((Long) counts.get("orders"))
                .as("the orders: %s", history)
                .isLessThanOrEqualTo(UNITS)
                .isEqualTo(counts.get("buyers"));
        return (Long) counts.get("orders");
    }
}
