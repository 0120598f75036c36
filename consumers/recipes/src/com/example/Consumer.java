package com.example;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.h2.tools.Server;
import org.redisson.api.RedissonClient;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.Assert;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the programs of the manual's task pages on two instances, and fails unless each does what its page says. */
public final class Consumer {
    private final JdbcTemplate database;
    private final List<Instance> shops;

    private Consumer(JdbcTemplate database, List<Instance> shops) {
        this.database = database;
        this.shops = shops;
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        JdbcTemplate database =
                new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1", "sa", ""));
        database.execute("""
                create table product (id bigint primary key, stock int not null) as values (1, 20);
                create table account (id bigint primary key, balance bigint not null) as values (7, 1000);
                create table orders (id varchar(20) primary key, status varchar(20));
                create table report (written timestamp, units int)""");
        Server h2 = Server.createTcpServer("-tcpPort", "0").start();
        int port = Instance.freePort();
        String[] settings = {
            "--spring.datasource.url=jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/mem:shop;LOCK_TIMEOUT=300000",
            "--spring.datasource.username=sa",
            "--redis.address=127.0.0.1:" + port,
            "--redis.password=pw",
            "--provider.secret=shared",
            "--report.cron=* * * * * *"
        };
        try (ConfigurableApplicationContext redis = new SpringApplicationBuilder(DistlockAutoConfiguration.class)
                        .web(WebApplicationType.NONE)
                        .run("--redis.mode=embedded", "--redis.embedded.port=" + port, "--redis.password=pw");
                Instance one = new Instance("orders-1", settings);
                Instance two = new Instance("orders-2", settings)) {
            await("the start", () -> one.hasLogged("Started Shop") && two.hasLogged("Started Shop"));
            Consumer recipes = new Consumer(database, List.of(one, two));
            recipes.purchase();
            recipes.pay();
            recipes.topUp();
            recipes.freeAStuckLock(one, two);
            Instance survivor =
                    recipes.consume(redis.getBean(RedissonClient.class).getQueue("deliveries"));
            recipes.report();
            recipes.cancelUnpaidOrders(survivor, settings);
        } finally {
            h2.stop();
        }
    }

    private void purchase() {
        long sold = fromBoth(30, "/products/1/purchases", index -> "none")
                .filter("true"::equals)
                .count();
        Assert.state(sold == 20 && stock() == 0, "Sold " + sold + " of 20");
    }

    private void pay() {
        long receipts = fromBoth(20, "/accounts/7/payments?cents=10", index -> "key-" + index / 4)
                .distinct()
                .count();
        Assert.state(receipts == 5 && balance() == 950, receipts + " receipts, and a balance of " + balance());
        Map.of("key-0", 422, "", 400, "k".repeat(2000), 400, "new", 402).forEach((key, status) -> {
            HttpResponse<String> answer =
                    shops.get(0).post("/accounts/7/payments?cents=5000", key).join();
            Assert.state(answer.statusCode() == status, answer.body());
        });
    }

    /** The first notice comes before its account is there, and each later one has a new timestamp and signature. */
    private void topUp() {
        BiFunction<String, Integer, String> notify = (secret, time) -> insist(
                        shops.get(time % 2),
                        "/callbacks/top-up?trade=t1&account=8&cents=500&timestamp=%d&signature=%s"
                                .formatted(time, new Signatures(secret).sign("t1", 8, 500, time)),
                        "none")
                .join();
        String early = notify.apply("shared", 1);
        database.update("insert into account values (8, 0)");
        List<String> answers = List.of(
                early,
                notify.apply("forged", 2),
                notify.apply("shared", 3),
                notify.apply("shared", 4),
                notify.apply("forged", 5));
        int balance = number("select balance from account where id = 8");
        Assert.state(
                answers.equals(List.of("fail", "fail", "success", "success", "fail")) && balance == 500,
                answers + " left " + balance);
    }

    /** The payment hangs on a row that another program has locked. The operator runs the page's own commands. */
    private void freeAStuckLock(Instance stuck, Instance other) throws Exception {
        List<String> commands = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(Path.of(System.getProperty("page"))))
                .results()
                .map(block -> block.group(1))
                .toList();
        CompletableFuture<HttpResponse<String>> payment;
        try (Connection blocker = database.getDataSource().getConnection()) {
            blocker.setAutoCommit(false);
            blocker.createStatement().execute("select * from account for update");
            payment = stuck.post("/accounts/7/payments?cents=10", "stuck");
            await(
                    "the hang",
                    () -> number("select count(*) from information_schema.sessions where blocker_id is not null") == 1);

            HttpResponse<String> busy =
                    other.post("/accounts/7/payments?cents=10", "next").join();
            Assert.state(
                    busy.statusCode() == 409
                            && busy.headers().firstValue("Retry-After").isPresent(),
                    busy.body());
            Assert.state(busy.body().contains("trace") && !busy.body().matches("(?s).*(acct:|orders-).*"), busy.body());
            Assert.state(
                    other.hasLogged(
                            "The lock on 'acct:7' stayed busy for 3000ms: it is held by the instance 'orders-1'"),
                    "No holder");

            JsonNode holder = run(commands.get(0), other, "").get("holders").get(0);
            String owner = holder.get("owner").asString();
            Assert.state(holder.get("instance").asString().equals("orders-1"), holder.toString());
            Assert.state(
                    run(commands.get(1), stuck, "").toString().contains(owner), "The holder does not list its lock");
            Assert.state(run(commands.get(2), other, owner).get("released").asBoolean(), "It was not freed");
            Assert.state(!run(commands.get(2), other, owner).get("released").asBoolean(), "It was freed twice");
            await("the report of the loss", () -> stuck.hasLogged("Lost the lock on 'acct:7'"));
            blocker.rollback();
        }
        Assert.state(
                payment.join().statusCode() == 500 && balance() == 950, "The payment that lost its lock has committed");
        fromBoth(2, "/accounts/7/payments?cents=10", index -> "stuck").forEach(System.out::println);
        Assert.state(balance() == 940, "Its retry left " + balance());
    }

    /** Each message comes twice, and the leader is shut down halfway. Gives the other instance. */
    private Instance consume(Queue<Warehouse.Delivery> queue) throws Exception {
        String leads = "now leads 'deliveries'";
        int leader = shops.get(0).hasLogged(leads) ? 0 : 1;
        Assert.state(!shops.get(1 - leader).hasLogged(leads), "Both have led");
        IntStream.range(0, 20).forEach(i -> queue.add(new Warehouse.Delivery("d" + i / 2, 1, 3)));
        await("the first deliveries", () -> stock() > 0);
        shops.get(leader).close();
        IntStream.range(0, 20).forEach(i -> queue.add(new Warehouse.Delivery("d" + i, 1, 3)));
        await("the next leader", queue::isEmpty);
        Assert.state(stock() == 60, stock() + " units have arrived");
        return shops.get(1 - leader);
    }

    /** The only instance is killed while its listener waits for a row, and another one starts after that. */
    private void cancelUnpaidOrders(Instance doomed, String[] settings) throws Exception {
        List<String> late =
                IntStream.range(0, 10).mapToObj(order -> "late" + order).toList();
        Stream.concat(Stream.of("paid", "patient"), late.stream())
                .forEach(id -> insist(doomed, "/orders/" + id, "none").join());
        insist(doomed, "/orders/paid/payment", "none").join();
        try (Connection blocker = database.getDataSource().getConnection()) {
            blocker.setAutoCommit(false);
            blocker.createStatement().execute("select * from orders for update");
            late.forEach(id ->
                    insist(doomed, "/orders/" + id + "/hold?seconds=4", "none").join());
            await(
                    "the listener",
                    () -> number("select count(*) from information_schema.sessions where blocker_id is not null") > 0);
            doomed.kill();
            blocker.rollback();
        }
        String unpaid = "select count(*) from orders where status = 'unpaid'";
        Assert.state(number(unpaid) == 11, "Some were cancelled before the kill");
        try (Instance next = new Instance("orders-3", settings)) {
            await("the cancellations", () -> next.hasLogged("Started Shop") && number(unpaid) == 1);
        }
        List<String> others = database.queryForList(
                "select id || ' ' || status from orders where status <> 'cancelled' order by id", String.class);
        Assert.state(others.equals(List.of("paid paid", "patient unpaid")), others.toString());
    }

    /** Both instances have tried each second. */
    private void report() {
        int close = number(
                "select count(*) from report a, report b where a._rowid_ < b._rowid_ and datediff(second, a.written, b.written) < 50");
        Assert.state(number("select count(*) from report") > 0 && close == 0, close + " reports were written twice");
    }

    /** Sends the requests together. Like a good client, it repeats one that is answered with a {@code Retry-After}. */
    private Stream<String> fromBoth(int count, String path, IntFunction<String> key) {
        return IntStream.range(0, count).mapToObj(i -> insist(shops.get(i % 2), path, key.apply(i))).toList().stream()
                .map(CompletableFuture::join);
    }

    private static CompletableFuture<String> insist(Instance shop, String path, String key) {
        return shop.post(path, key)
                .thenComposeAsync(
                        answer -> {
                            if (answer.headers().firstValue("Retry-After").isPresent()) {
                                return insist(shop, path, key);
                            }
                            Assert.state(answer.statusCode() == 200, answer.body());
                            return CompletableFuture.completedFuture(answer.body());
                        },
                        CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS));
    }

    private static JsonNode run(String command, Instance at, String owner) throws IOException {
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", command);
        shell.environment().putAll(Map.of("ACTUATOR", at.actuator(), "OWNER", owner, "no_proxy", "*"));
        return new JsonMapper().readTree(shell.start().getInputStream());
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + Duration.ofMinutes(4).toNanos();
        while (!condition.call()) {
            Assert.state(System.nanoTime() < deadline, "Waited in vain for " + what);
            Thread.sleep(50);
        }
    }

    private int stock() {
        return number("select stock from product");
    }

    private int balance() {
        return number("select balance from account where id = 7");
    }

    private int number(String query) {
        return database.queryForObject(query, Integer.class);
    }
}
