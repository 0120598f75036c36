package io.github.distlock.compatibility;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.MimeType;

/** Runs on a released jar. It stores some of everything, and dies in the middle of an idempotent call. */
class FixtureWriter {
    static final LuaCall COUNT = LuaCall.source(
                    "return {n = redis.call('INCRBY', KEYS[1], ARGV[1]), tags = {'a', 1.5}}")
            .keys("sum")
            .requestId("first");

    record Counted(long n, List<String> tags) {}

    @ImportAutoConfiguration({DistlockAutoConfiguration.class, AopAutoConfiguration.class})
    static class Automatic {}

    public static void main(String[] args) {
        AnnotationConfigApplicationContext app = new AnnotationConfigApplicationContext();
        app.getEnvironment().getPropertySources().addFirst(new SimpleCommandLinePropertySource(args));
        app.register(Automatic.class, Payments.class);
        String url = app.getEnvironment().getProperty("database");
        if (url != null) {
            app.registerBean(
                    DataSourceTransactionManager.class,
                    () -> new DataSourceTransactionManager(new DriverManagerDataSource(url)));
        }
        app.refresh();
        if (url != null) {
            writeRows(app);
            Runtime.getRuntime().halt(0);
        }
        takeLocks(app.getBean(LockTemplate.class));
        app.getBean(LuaTemplate.class).execute(COUNT.args(5), Counted.class);
        sell(app.getBean(StockTemplate.class));
        pay(app.getBean(Payments.class));
        if (app.getEnvironment().getProperty("format", int.class, 0) >= 2) {
            checkOut(app);
        }
        app.getBean(Payments.class).work("crashed", () -> Runtime.getRuntime().halt(0));
    }

    private static void takeLocks(LockTemplate locks) {
        for (LockType type : LockType.values()) {
            locks.acquire(LockOptions.key(type + "/{x}").type(type).leaseTime(ofHours(1)));
        }
        IntStream.range(0, 20)
                .forEach(i -> locks.acquire(LockOptions.key("many").permits(40).leaseTime(ofHours(1))));
        locks.acquire(LockOptions.key("job").minHoldTime(ofHours(1))).close();
        locks.acquire(LockOptions.key("two").permits(2).minHoldTime(ofHours(1))).close();
    }

    /** An order for seven moves units between the segments. */
    private static void sell(StockTemplate stock) {
        stock.create("phone", 9, StockOptions.segments(3).limitPerBuyer(8));
        stock.deduct(StockOrder.of("phone", "sold", 7).by("ann/:%"));
        stock.deduct(StockOrder.of("phone", "refunded", 1).by("bob"));
        stock.refund(StockOrder.of("phone", "refunded", 1).by("bob"));
        stock.refund(StockOrder.of("phone", "cancelled", 1).by("bob"));
        stock.add("phone", 2);
        stock.create("case", 5, StockOptions.segments(1));
        stock.deduct(StockOrder.of("case", "anyone's", 1));
        stock.deduct(StockOrder.of("case", "ann's", 2).by("ann"));
    }

    private static void pay(Payments payments) {
        payments.pay("a", Payments.PAYMENT);
        payments.respond("a");
        payments.oversize("a");
        payments.stamp("a");
        payments.tag("a");
        payments.take("deposit", new Payments.Deposit(100));
        payments.take("type", new MimeType("text", "plain"));
        payments.take("message", new GenericMessage<>("order"));
    }

    private static void checkOut(ApplicationContext app) {
        CheckoutTemplate checkout = app.getBean(CheckoutTemplate.class);
        StockAdmin admin = app.getBean(StockAdmin.class);
        admin.restore(
                "tea",
                30,
                StockOptions.segments(2).limitPerBuyer(5),
                List.of(StockOrder.of("tea", "restored", 4).by("ann")));
        admin.adjust("tea", -1, "damaged");
        admin.adjust("tea", 2, "found");
        for (String id : List.of("held", "confirmed", "released")) {
            checkout.reserve(Cart.of(id).by(id).add("tea", 3), ofHours(1));
        }
        checkout.confirm("confirmed");
        checkout.refund("confirmed", "first", "tea", 1);
        checkout.release("released");
        checkout.reserve(Cart.of("refused").by("ann").add("tea", 2), ofHours(1));
        checkout.reserve(Cart.of("abandoned").by("bob").add("tea", 5), ofSeconds(2));
    }

    private static void writeRows(ApplicationContext app) {
        TransactionTemplate transaction = new TransactionTemplate(app.getBean(DataSourceTransactionManager.class));
        IdempotencyTemplate once = app.getBean(IdempotencyTemplate.class);
        app.getBean(LockTemplate.class)
                .run(LockOptions.key("account").fenced(true), lock -> transaction.executeWithoutResult(status -> {}));
        once.execute(
                inTable("receipt"),
                Payments.Receipt.class,
                () -> new Payments.Receipt("0.1", Payments.PAYMENT.amount()));
        once.execute(
                inTable("stamp"),
                Payments.Stamp.class,
                () -> new Payments.Stamp("0.1", OffsetDateTime.parse("2026-01-01T08:00+08:00")));
        once.execute(inTable("oversize"), String.class, () -> "x".repeat(2_000_000));
    }

    static IdempotencyOptions inTable(String key) {
        return IdempotencyOptions.of("pay", key).fingerprint(Payments.PAYMENT).store("jdbc");
    }
}
