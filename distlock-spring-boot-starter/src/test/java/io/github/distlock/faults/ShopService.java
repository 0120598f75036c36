package io.github.distlock.faults;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.Pool;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Sells as the README does. Its table has no key, so only distlock keeps it right. */
class ShopService {
    static final int UNITS = 60;
    private static final ThreadLocal<Consumer<Step>> REACHED = ThreadLocal.withInitial(() -> step -> {});

    private final StockTemplate stock;
    private final CheckoutTemplate checkout;
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;

    /** Where a call can be caught by a fault. */
    enum Step {
        BEFORE_THE_CALL,
        BEFORE_A_STATEMENT,
        AFTER_THE_SALE,
        IN_THE_COMMIT,
        AFTER_THE_COMMIT,
        AFTER_THE_CALL
    }

    ShopService(StockTemplate stock, CheckoutTemplate checkout, Pool pool, JdbcTransactionManager manager) {
        this.stock = stock;
        this.checkout = checkout;
        this.jdbc = new JdbcTemplate(pool);
        this.transactions = new TransactionTemplate(manager);
    }

    /** As at each start-up. */
    void open(String item) {
        stock.create(item, UNITS, StockOptions.segments(3).limitPerBuyer(1));
    }

    /** Gives the name of the result or the status. */
    String buy(StockOrder order, boolean asCart, boolean rollsBack, Consumer<Step> reached) {
        if (asCart) {
            OrderStatus status = checkout.reserve(
                            Cart.of(order.orderId()).by(order.buyer()).add(order.item(), 1), Duration.ofMillis(1500))
                    .status();
            if (status != OrderStatus.RESERVED && status != OrderStatus.CONFIRMED) {
                return status.name();
            }
        }
        return inTransaction(rollsBack, reached, () -> {
            Enum<?> result = asCart ? checkout.confirm(order.orderId()).status() : stock.deduct(order);
            // A repeated confirmation does not say that it is one.
            if (result == DeductResult.DEDUCTED
                    || (result == OrderStatus.CONFIRMED
                            && jdbc.queryForList("select 1 from orders where id = ?", order.orderId())
                                    .isEmpty())) {
                jdbc.update("insert into orders values (?, ?, ?)", order.item(), order.orderId(), order.buyer());
            }
            return result.name();
        });
    }

    String refund(StockOrder order, boolean rollsBack, Consumer<Step> reached) {
        return inTransaction(
                rollsBack,
                reached,
                () -> "REFUNDED"
                        + (stock.refund(order) ? jdbc.update("delete from orders where id = ?", order.orderId()) : 0));
    }

    private String inTransaction(boolean rollsBack, Consumer<Step> reached, Supplier<String> work) {
        REACHED.set(reached);
        try {
            return transactions.execute(status -> {
                String result = work.get();
                reached.accept(Step.AFTER_THE_SALE);
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        reached.accept(Step.AFTER_THE_COMMIT);
                    }
                });
                if (rollsBack) {
                    status.setRollbackOnly();
                }
                return rollsBack ? "ROLLED_BACK" : result;
            });
        } finally {
            REACHED.remove();
        }
    }

    @Import(ShopService.class)
    static class Setup {
        @Bean
        Pool dataSource(Environment settings) {
            Pool pool = new Pool(settings.getRequiredProperty("faults.url"), 3, true);
            pool.beforeEachStatement(() -> REACHED.get().accept(Step.BEFORE_A_STATEMENT));
            pool.beforeEachCommit(() -> REACHED.get().accept(Step.IN_THE_COMMIT));
            return pool;
        }

        @Bean
        JdbcTransactionManager transactionManager(Pool pool) {
            return new JdbcTransactionManager(pool);
        }
    }
}
