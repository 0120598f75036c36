package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisServer;
import io.github.distlock.internal.redisson.Topology;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Asks every sentinel, since at first only the one that leads a failover knows of it. */
record SentinelArbiter(Topology topology, String name, Scheduler scheduler) implements Arbiter {
    /** The time in which a leader that we cannot reach tells the others of a promotion. */
    private static final long NEWS = SECONDS.toNanos(3);

    /**
     * What one sentinel says.
     *
     * @param master its SENTINEL MASTER, which names the old master until a failover has ended
     * @param address the host and port that it gives to clients
     * @param known the sentinels that it knows, with itself
     * @param alive those of them that it does not take for dead
     * @param reached those of them that it is also connected to
     */
    private record View(Map<String, String> master, List<String> address, int known, long alive, long reached) {
        static View of(List<Command> answers) {
            List<String> others = answers.get(2).list().stream()
                    .map(other -> fields((List<?>) other).getOrDefault("flags", ""))
                    .toList();
            List<String> alive =
                    others.stream().filter(flags -> !flags.contains("s_down")).toList();
            long reached = alive.stream()
                    .filter(flags -> !flags.contains("disconnected"))
                    .count();
            Map<String, String> master = fields(answers.get(0).list());
            return new View(master, texts(answers.get(1).list()), 1 + others.size(), 1L + alive.size(), 1 + reached);
        }

        long number(String field) {
            return Long.parseLong(master.getOrDefault(field, "0"));
        }

        /** Whether it says so of the server at the address. */
        boolean hasFlag(String flag) {
            return address.equals(Arrays.asList(master.get("ip"), master.get("port")))
                    && master.getOrDefault("flags", "").contains(flag);
        }
    }

    @Override
    public CompletableFuture<?> confirm(RedisServer server, Replication seen, long doubtedFor) {
        Supplier<List<Command>> questions = () -> Stream.of("MASTER", "GET-MASTER-ADDR-BY-NAME", "SENTINELS")
                .map(question -> new Command("SENTINEL", question, name))
                .toList();
        return Survey.of(topology.sentinels(), questions, 1, scheduler).thenCompose(answers -> {
            List<View> all = answers.stream().map(View::of).toList();
            long epoch = all.stream()
                    .mapToLong(view -> view.number("config-epoch"))
                    .max()
                    .orElse(0);
            List<View> views = all.stream()
                    .filter(view -> view.number("config-epoch") == epoch)
                    .toList();
            Arbiter.require(!views.isEmpty(), "no sentinel answers");
            Arbiter.require(
                    views.stream().noneMatch(view -> view.hasFlag("failover_in_progress") || view.hasFlag("o_down")),
                    "the sentinels say that a failover is under way");
            Arbiter.require(
                    views.stream().anyMatch(view -> !view.hasFlag("s_down") && !view.hasFlag("disconnected")),
                    "the sentinels do not reach " + server);
            if (views.stream().anyMatch(view -> view.number("num-slaves") > seen.online())) {
                Arbiter.require(
                        all.stream().anyMatch(view -> 2 * view.reached() >= view.known()),
                        "the sentinels that answer reach fewer than half of those that they know. If the others are gone for good, run SENTINEL RESET");
                Arbiter.require(
                        doubtedFor >= NEWS || all.stream().allMatch(view -> view.alive() <= all.size()),
                        "not every sentinel answers");
            }
            List<String> address = views.get(0).address();
            return topology.isAt(server, address.get(0), address.get(1))
                    .thenAccept(same -> Arbiter.require(same, "the sentinels name another master than " + server));
        });
    }

    private static Map<String, String> fields(List<?> reply) {
        List<String> texts = texts(reply);
        Map<String, String> fields = new HashMap<>();
        for (int i = 0; i + 1 < texts.size(); i += 2) {
            fields.put(texts.get(i), texts.get(i + 1));
        }
        return fields;
    }

    private static List<String> texts(List<?> reply) {
        return reply.stream().map(text -> new String((byte[]) text, UTF_8)).toList();
    }
}
