package io.github.distlock.internal.checkout;

import static io.github.distlock.testing.Conditions.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.redis.Slots;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** Servers, and instances whose sweepers run only when a test says so. It knows the stored layout. */
final class Shop implements AutoCloseable {
    final Deployment deployment;
    final List<Relay> relays = new ArrayList<>();
    final App one;
    final App other;

    private final Timers sweeps = new Timers(Sweeper.SWEEP);
    private final Map<Integer, Integer> ports = new HashMap<>();

    Shop(String topology) {
        deployment = topology.equals("cluster") ? new Cluster(false) : new Independent(1);
        deployment.servers().forEach(server -> {
            relays.add(new Relay(server.port()));
            ports.put(server.port(), relays.get(relays.size() - 1).port());
        });
        one = new App(deployment, sweeps, "distlock.lua.timeout=30s");
        other = new App(deployment, sweeps, "distlock.lua.timeout=30s");
        Stream.of(one, other).forEach(App::checkout);
    }

    /** An instance behind the relays, which never sweeps. */
    App relayed(String timeout) {
        return new App(
                deployment.properties(ports::get),
                App.through(ports),
                new Timers(Sweeper.SWEEP),
                "distlock.lua.timeout=" + timeout);
    }

    /** Sweeps until the assertions pass. Whatever is unsettled is due at once, and not a second later. */
    void sweepUntil(Conditions.Step assertions) {
        eventually(() -> {
            keys("distlock:checkout:*}")
                    .forEach(index -> list("ZRANGE", index, 0, -1).forEach(id -> call("ZADD", index, "XX", 0, id)));
            sweeps.fireHeld();
            assertions.run();
        });
    }

    /** Sweeps until no order is reserved or unsettled. */
    void settleAll() {
        sweepUntil(() -> assertThat(keys("distlock:checkout:*}")).isEmpty());
    }

    /** Lets the hold of an order run out, if it has a cart. */
    void endHold(String orderId) {
        String record = record(orderId);
        if (call("HEXISTS", record, "expires").equals(1L)) {
            call("HSET", record, "expires", 1);
        }
    }

    static String record(String orderId) {
        CRC32 hash = new CRC32();
        hash.update(orderId.getBytes(UTF_8));
        return "distlock:checkout:" + Slots.tag((int) (hash.getValue() % 16) * 1024) + ":" + orderId;
    }

    List<String> segments(String item) {
        List<Object> fields = list("HMGET", "distlock:stock:item:" + item, "generation", "tags");
        String[] tags = ((String) fields.get(1)).split(" ");
        return IntStream.range(0, tags.length)
                .mapToObj(i -> "distlock:stock:" + tags[i] + ":" + fields.get(0) + ":" + i)
                .toList();
    }

    List<Long> remaining(String... items) {
        return Stream.of(items).map(other.stock()::remaining).toList();
    }

    List<String> keys(String pattern) {
        return servers().flatMap(server -> server.keys(pattern).stream()).toList();
    }

    /** Runs a command on the server that has its key. */
    Object call(String command, String key, Object... args) {
        RedisProcess server = deployment instanceof Cluster cluster
                ? cluster.masterOf(key)
                : servers().findAny().orElseThrow();
        return server.call(
                Stream.concat(Stream.of(command, key), Stream.of(args)).toArray());
    }

    Stream<RedisProcess> servers() {
        return deployment.servers().stream().map(RedisProcess.class::cast);
    }

    @Override
    public void close() {
        Stream.of(one, other).forEach(App::close);
        relays.forEach(Relay::close);
        deployment.close();
    }

    private List<Object> list(String command, String key, Object... args) {
        return new ArrayList<>((List<?>) call(command, key, args));
    }
}
