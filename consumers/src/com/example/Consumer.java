package com.example;

import io.github.distlock.DistlockException;
import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockTemplate;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Runs the shop, and fails unless it sells exactly its stock in the setting that the expect.* properties describe. */
@SpringBootApplication
public class Consumer {
    private static final CompletableFuture<String> expired = new CompletableFuture<>();

    @EventListener
    void onExpiry(CartExpiredEvent event) {
        expired.complete(event.orderId());
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "16");
        int port = freePort();
        ConfigurableApplicationContext server = startRedis(port);
        SpringApplication application = new SpringApplication(Consumer.class);
        boolean details = Boolean.getBoolean("expect.spring-data");
        if (details) {
            application.addInitializers(context -> Details.register(context, port, "pw"));
        }
        try (server;
                ConfigurableApplicationContext app = application.run(
                        // This shop has no database, and its Redis keeps nothing.
                        "--distlock.accept-data-loss=true",
                        "--spring.data.redis.host=127.0.0.1",
                        "--spring.data.redis.port=" + port,
                        "--spring.data.redis.password=" + (details ? "outranked" : "pw"))) {
            Shop shop = app.getBean(Shop.class);
            for (ToLongFunction<String> deduct : List.<ToLongFunction<String>>of(
                    shop::deductLocked, shop::deductByScript, app.getBean(Shop.Scripts.class)::deduct)) {
                server.getBean(RedissonClient.class).getAtomicLong("stock:a").set(100);
                long sold = IntStream.range(0, 200)
                        .parallel()
                        .filter(i -> deduct.applyAsLong("a") >= 0)
                        .count();
                Assert.state(sold == 100, "Sold " + sold + " of 100");
            }
            checkCallThroughThis(app);
            Stream.of("a", "a", "b").forEach(shop::count);
            Assert.state(
                    shop.isGuarded()
                            && server.getBean(RedissonClient.class)
                                            .getAtomicLong("counted")
                                            .get()
                                    == 2,
                    "A composed annotation does not apply");
            checkShipping(app, server.getBean(RedissonClient.class).getAtomicLong("shipped"));
            checkSetting(app);
            app.getBean(StockTemplate.class).create("phone", 1, StockOptions.segments(1));
            app.getBean(CheckoutTemplate.class).reserve(Cart.of("unpaid").add("phone", 1), Duration.ofMillis(1));
            Assert.state(expired.get(2, TimeUnit.MINUTES).equals("unpaid"), "Another cart has expired");
        }
        if (details) {
            checkSpringDataOnTheEmbeddedServer(port);
        }
    }

    private static void checkSpringDataOnTheEmbeddedServer(int stoppedPort) throws ReflectiveOperationException {
        try (ConfigurableApplicationContext app = SpringApplication.run(
                Consumer.class,
                "--redis.mode=embedded",
                "--spring.data.redis.host=127.0.0.1",
                "--spring.data.redis.port=" + stoppedPort)) {
            app.getBean(RedissonClient.class).getAtomicLong("shared").set(1);
            Object template = app.getBean("stringRedisTemplate");
            Assert.state(
                    (Boolean) template.getClass()
                            .getMethod("hasKey", Object.class)
                            .invoke(template, "shared"),
                    "Spring Data uses another Redis");
        }
    }

    private static void checkCallThroughThis(ApplicationContext app) {
        boolean woven = Boolean.getBoolean("expect.woven");
        try {
            Assert.state(
                    app.getAutowireCapableBeanFactory()
                            .createBean(CallsItself.class)
                            .isLockedThroughThis(),
                    "It ran unlocked");
        } catch (BeanCreationException e) {
            Assert.state(!woven && e.getMessage().contains("through 'this'"), e.getMessage());
        }
    }

    private static void checkShipping(ApplicationContext app, RAtomicLong shipped) {
        Runnable ship = () -> app.getBean(Shop.class).ship("a", List.of(Optional.of(Locale.CHINA)));
        LockHandle taken = app.getBean(LockTemplate.class).acquire(LockOptions.key("warehouse"));
        ship.run();
        Assert.state(shipped.get() == 0, "Shipped from a locked warehouse");
        taken.close();
        ship.run();
        ship.run();
        Assert.state(shipped.get() == 1, "Shipped " + shipped.get() + " times");
    }

    private static void checkSetting(ApplicationContext app) throws IOException {
        Assert.state(SpringBootVersion.getVersion().equals(System.getProperty("expect.boot")), "Another Boot version");
        Assert.state(
                System.getProperty("java.class.path").contains(System.getProperty("expect.jar", "")),
                "Another Redisson version");
        Assert.state(
                List.of(app.getBeanNamesForType(RedissonClient.class))
                        .equals(List.of(System.getProperty("expect.client", "redissonClient"))),
                "Another client");
        Assert.state(
                app.containsBean("distlockHealthContributor") == Boolean.getBoolean("expect.health"),
                "Health comes with Actuator");
        if (Boolean.getBoolean("expect.spring-data")) {
            Assert.state(
                    app.containsBean("stringRedisTemplate")
                            && app.getBean("redisConnectionFactory")
                                    .getClass()
                                    .getSimpleName()
                                    .startsWith("Lettuce"),
                    "Spring Data's beans have changed");
        }
        if (Boolean.getBoolean("expect.bare")) {
            Assert.state(
                    Stream.of(
                                    "redis.embedded.RedisServer",
                                    "org.apache.curator.RetryPolicy",
                                    "org.springframework.transaction.TransactionManager",
                                    "org.springframework.http.HttpStatus",
                                    "io.micrometer.core.instrument.Meter")
                            .noneMatch(type -> ClassUtils.isPresent(type, null)),
                    "An optional dependency has leaked");
            assertNeedsJdbc(() -> app.getBean(IdempotencyTemplate.class)
                    .forget(IdempotencyOptions.of("a", "a").store("jdbc")));
        }
        if (Boolean.getBoolean("spring.aot.enabled")) {
            String hints = Files.readString(
                    Path.of("target/classes/META-INF/native-image/com.example/aot/reachability-metadata.json"));
            Assert.state(
                    hints.contains("Shop$Scripts") && hints.contains("lua") && hints.contains("distlock"),
                    "Hints are missing");
        }
    }

    private static void assertNeedsJdbc(Runnable call) {
        try {
            call.run();
        } catch (DistlockException e) {
            Assert.state(e.getMessage().contains("needs spring-jdbc"), e.getMessage());
            return;
        }
        throw new IllegalStateException("It ran without spring-jdbc");
    }

    private static ConfigurableApplicationContext startRedis(int port) {
        AnnotationConfigApplicationContext server = new AnnotationConfigApplicationContext();
        server.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource(
                        "server",
                        Map.of("redis.mode", "embedded", "redis.embedded.port", port, "redis.password", "pw")));
        server.register(DistlockAutoConfiguration.class);
        server.refresh();
        return server;
    }

    /** Below the range of outgoing connections, so that none takes it before the server does. */
    private static int freePort() throws IOException {
        int port = ThreadLocalRandom.current().nextInt(2_000, 11_000);
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (BindException taken) {
            return freePort();
        }
    }
}
