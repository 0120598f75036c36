package io.github.distlock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.Conditions;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.http.ResponseEntity;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.util.MimeType;

/** An application that obeys one-line commands. It runs on the released jar too, so it uses only the released API. */
final class Peer implements AutoCloseable {
    static final String ANSWER = "answer: ";

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final Map<String, LockHandle> handles = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<String>> background = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<String>> gates = new ConcurrentHashMap<>();

    Peer(List<String> properties) {
        context.getEnvironment()
                .getPropertySources()
                .addFirst(new SimpleCommandLinePropertySource(
                        properties.stream().map(property -> "--" + property).toArray(String[]::new)));
        context.register(Payments.class);
        context.refresh();
    }

    public static void main(String[] args) {
        Peer peer = new Peer(List.of(args));
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> System.out.println(ANSWER + peer.ask(line)));
        System.exit(0);
    }

    /** The result as text, or the name of the exception. */
    String ask(String command) {
        try {
            return String.valueOf(obey(command.split(" "), command.substring(command.indexOf(' ') + 1)));
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    @Override
    public void close() {
        handles.values().forEach(LockHandle::close);
        context.close();
    }

    private Object obey(String[] words, String rest) {
        StockTemplate stock = context.getBean(StockTemplate.class);
        Payments payments = context.getBean(Payments.class);
        String name = words[1];
        return switch (words[0]) {
            case "origin" ->
                LockTemplate.class.getProtectionDomain().getCodeSource().getLocation();
            case "start" -> background.put(rest, Conditions.inThread(() -> ask(rest)));
            case "await" -> Conditions.finish(background.get(rest));
            case "take" -> take(options(words));
            case "free" -> run(handles.remove(name)::close);
            case "extend" -> run(() -> handles.get(name).extend(ofSeconds(1)));
            case "force" -> context.getBean(LockTemplate.class).forceRelease(LockOptions.key(name));
            case "race" -> run(() -> IntStream.range(0, 100).forEach(i -> increment(name)));
            case "count" -> script("return redis.call('GET', KEYS[1])", name, "");
            case "receipt" ->
                context.getBean(LuaTemplate.class)
                        .execute(
                                LuaCall.source("return {n = redis.call('INCRBY', KEYS[1], ARGV[1]), tags = {'a', 1.5}}")
                                        .keys(name)
                                        .args(words[3])
                                        .requestId(words[2]),
                                Counted.class);
            case "create" -> stock.create(name, 9, StockOptions.segments(3).limitPerBuyer(8));
            case "deduct" -> stock.deduct(order(words));
            case "refund" -> stock.refund(order(words));
            case "add" -> run(() -> stock.add(name, 2));
            case "remaining" -> stock.remaining(name);
            case "delete" -> stock.delete(name);
            case "pay" -> payments.pay(name, new Payment(new BigDecimal(words[2]), Set.of("x", "y"), Map.of("k", 1L)));
            case "respond" -> payments.respond(name);
            case "oversize" -> payments.oversize(name).length();
            case "stamp" -> payments.stamp(name);
            case "tag" -> new TreeSet<>(payments.tag(name));
            case "move" -> payments.move(name, words[2].equals("in") ? new Deposit(100) : new Withdraw(100));
            case "deliver" -> payments.move(name, new GenericMessage<>("order"));
            case "type" -> payments.move(name, new MimeType("text", "plain"));
            case "runs" -> payments.runs(name);
            case "stall" -> payments.stall(name, gate(name));
            case "resume" -> gate(name).complete(words[2]);
            default -> throw new AssertionError("No command " + words[0]);
        };
    }

    /** The key, the type, the permits, and the seconds of the wait and of the minimum hold. */
    private static LockOptions options(String[] words) {
        return LockOptions.key(words[1])
                .type(LockType.valueOf(words[2]))
                .permits(Integer.parseInt(words[3]))
                .waitTime(ofSeconds(Long.parseLong(words[4])))
                .minHoldTime(ofSeconds(Long.parseLong(words[5])));
    }

    /** The token, or for a shared lock the permit. */
    private long take(LockOptions options) {
        LockHandle handle = context.getBean(LockTemplate.class).acquire(options);
        handles.put(handle.keys().get(0), handle);
        return options.getPermits() > 1 || options.getType() == LockType.READ ? handle.permit() : handle.fencingToken();
    }

    private void increment(String key) {
        context.getBean(LockTemplate.class).run(LockOptions.key(key).waitTime(ofSeconds(60)), lock -> {
            String next = script("return (redis.call('GET', KEYS[1]) or 0) + 1", key, "");
            script("redis.call('SET', KEYS[1], ARGV[1])", key, next);
        });
    }

    private String script(String source, String key, String argument) {
        return context.getBean(LuaTemplate.class)
                .execute(LuaCall.source(source).keys(key).args(argument), String.class);
    }

    private CompletableFuture<String> gate(String name) {
        return gates.computeIfAbsent(name, key -> new CompletableFuture<>());
    }

    private static StockOrder order(String[] words) {
        return StockOrder.of(words[1], words[2], Long.parseLong(words[3])).by(words[4]);
    }

    private static String run(Runnable step) {
        step.run();
        return "done";
    }

    record Counted(long n, List<String> tags) {}

    record Payment(BigDecimal amount, Set<String> labels, Map<String, Long> lines) {}

    record Receipt(String run, BigDecimal amount) {}

    record Stamp(String run, OffsetDateTime at) {}

    record Deposit(int amount) {}

    record Withdraw(int amount) {}

    /** Each run gives another result, so two equal results come from one run. */
    @ImportAutoConfiguration({DistlockAutoConfiguration.class, AopAutoConfiguration.class})
    static class Payments {
        private final List<String> ran = new CopyOnWriteArrayList<>();

        @Idempotent(name = "stamp", key = "#id")
        public Stamp stamp(String id) {
            return new Stamp(count(id), OffsetDateTime.parse("2026-01-01T08:00+08:00"));
        }

        @Idempotent(name = "tag", key = "#id")
        public Set<String> tag(String id) {
            return Set.of(count(id), "x", "y");
        }

        @Idempotent(name = "move", key = "#id")
        public String move(String id, Object request) {
            return count(id);
        }

        public int runs(String id) {
            return Collections.frequency(ran, id);
        }

        private String count(String id) {
            ran.add(id);
            return UUID.randomUUID().toString();
        }

        @Idempotent(name = "pay now", key = "#id")
        public Receipt pay(String id, Payment payment) {
            return new Receipt(UUID.randomUUID().toString(), payment.amount());
        }

        @Idempotent(name = "respond", key = "#id")
        public ResponseEntity<Receipt> respond(String id) {
            return ResponseEntity.status(201)
                    .header("Link", "<a b>; rel=x")
                    .body(new Receipt(UUID.randomUUID().toString(), BigDecimal.TEN));
        }

        @Idempotent(name = "oversize", key = "#id")
        public String oversize(String id) {
            return "x".repeat(2_000_000);
        }

        @Idempotent(name = "stall", key = "#id", fingerprint = "#id")
        public String stall(String id, CompletableFuture<String> gate) {
            return gate.join();
        }
    }
}
