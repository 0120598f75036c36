package io.github.distlock.compatibility;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.RedisProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The released jar writes each stored layout and keeps running while today's code uses it; then they swap. */
@EnabledIfSystemProperty(named = ReleasedPeer.JAR, matches = ".+", disabledReason = ReleasedPeer.NO_JAR)
class SideBySideIT {
    private static final String BUSY = "LockBusyException";

    @ParameterizedTest
    @ValueSource(strings = {"single", "cluster", "redlock", "zookeeper"})
    void eachReadsWhatTheOtherStored(String topology) throws Exception {
        boolean onRedis = topology.equals("single") || topology.equals("cluster");
        try (Deployment servers = topology.equals("cluster") ? new Cluster(false) : Deployment.of(topology);
                RedisProcess counters = new RedisProcess()) {
            List<String> properties = new ArrayList<>(servers.properties());
            properties.addAll(List.of("distlock.lock.attempt-timeout=20s", "distlock.lua.timeout=20s"));
            properties.addAll(onRedis ? List.of() : List.of("redis.address=" + counters.address()));
            try (ReleasedPeer released = new ReleasedPeer(properties);
                    Peer today = new Peer(properties)) {
                freeTheReleasesHolder(released, today);
                if (onRedis) {
                    checkOutAndRestoreTheReleasesItem(released, today);
                }
                for (Pair pair : List.of(
                        new Pair("old", released::ask, today::ask), new Pair("new", today::ask, released::ask))) {
                    pair.shareSoleLocks("EXCLUSIVE");
                    pair.race();
                    if (!topology.equals("redlock")) {
                        pair.shareSoleLocks("FAIR");
                        pair.shareSoleLocks("WRITE");
                        pair.shareReadLocks(!onRedis || pair.name().equals("old"));
                    }
                    if (!topology.equals("zookeeper")) {
                        pair.shareMinimumHolds();
                    }
                    if (onRedis) {
                        pair.sharePermits();
                        pair.shareManyPermits();
                        pair.shareTheQueue(servers);
                        pair.shareReceipts();
                        pair.shareStock();
                        pair.shareResults();
                        pair.shareWhatFormat1Lacks();
                        pair.shareRunningCalls(servers);
                    }
                }
            }
        }
    }

    private static void freeTheReleasesHolder(ReleasedPeer released, Peer today) {
        LockOptions key = LockOptions.key("stuck");
        LockAdmin admin = today.bean(LockAdmin.class);
        released.ask("take stuck EXCLUSIVE 1 60 0");
        List<LockHolder> holders = admin.holders(key);
        assertThat(holders).extracting(LockHolder::instance).containsExactly("unknown");
        assertThat(admin.forceRelease(key, holders.get(0).owner())).isTrue();
        assertThat(released.ask("extend stuck")).isEqualTo("LockLostException");
        released.ask("free stuck");
    }

    /** The item has nine units, and at most eight for each buyer. */
    private static void checkOutAndRestoreTheReleasesItem(ReleasedPeer released, Peer today) {
        CheckoutTemplate checkout = today.bean(CheckoutTemplate.class);
        StockAdmin admin = today.bean(StockAdmin.class);
        released.ask("create shared");
        checkout.reserve(Cart.of("a").by("ann").add("shared", 7), Duration.ofMinutes(5));
        assertThat(Stream.of(
                                "remaining shared",
                                "deduct shared b 2 ann",
                                "refund shared a 7 ann",
                                "deduct shared c 1 bob")
                        .map(released::ask))
                .containsExactly("2", "LIMIT_REACHED", "false", "DEDUCTED");
        checkout.confirm("a");
        checkout.refund("a", "r", "shared", 3);
        admin.adjust("shared", -1, "r");
        assertThat(Stream.of("deduct shared b 2 ann", "remaining shared").map(released::ask))
                .containsExactly("DEDUCTED", "1");

        today.ask("delete shared");
        admin.restore(
                "shared",
                9,
                StockOptions.segments(2).limitPerBuyer(8),
                List.of(StockOrder.of("shared", "a", 7).by("ann/:%")));
        assertThat(Stream.of(
                                "deduct shared a 7 ann/:%",
                                "deduct shared b 2 ann/:%", "refund shared a 7 ann/:%", "remaining shared")
                        .map(released::ask))
                .containsExactly("ALREADY_DEDUCTED", "LIMIT_REACHED", "true", "9");
    }

    /** In a command, @ stands for a name that only this pair uses. */
    private record Pair(String name, Function<String, String> first, Function<String, String> second) {
        String writer(String command) {
            return first.apply(command.replace("@", name));
        }

        String reader(String command) {
            return second.apply(command.replace("@", name));
        }

        void shareSoleLocks(String type) {
            String patiently = "take @.sole/{x} " + type + " 1 60 0";
            long token = Long.parseLong(writer(patiently));
            assertThat(reader("take @.sole/{x} " + type + " 1 0 0")).isEqualTo(BUSY);
            reader("start " + patiently);
            writer("free @.sole/{x}");
            long next = Long.parseLong(reader("await " + patiently));
            assertThat(next).isGreaterThan(token);
            assertThat(writer("force @.sole/{x}")).isEqualTo("true");
            eventually(() -> assertThat(reader("extend @.sole/{x}")).isEqualTo("LockLostException"));
            assertThat(Long.parseLong(writer(patiently))).isGreaterThan(next);
            writer("free @.sole/{x}");
        }

        void race() {
            writer("start race @-counter");
            assertThat(List.of(reader("race @-counter"), writer("await race @-counter")))
                    .containsOnly("done");
            assertThat(reader("count @-counter")).isEqualTo("200");
        }

        /** On Redis a reader of the release waits for today's, whose mode also keeps Redisson's readers out. */
        void shareReadLocks(boolean secondJoins) {
            assertThat(writer("take @-read READ 1 60 0")).isEqualTo("0");
            if (secondJoins) {
                assertThat(reader("take @-read READ 1 60 0")).isEqualTo("0");
                reader("free @-read");
            } else {
                assertThat(reader("take @-read READ 1 0 0")).isEqualTo(BUSY);
            }
            assertThat(reader("take @-read WRITE 1 0 0")).isEqualTo(BUSY);
            writer("free @-read");
            assertThat(reader("take @-read WRITE 1 60 0")).containsOnlyDigits();
        }

        /** So many that today's code keeps an index of them, which the release does not know. */
        void shareManyPermits() {
            String take = "take @-many EXCLUSIVE 40 0 0";
            List<String> permits = new ArrayList<>();
            for (int round = 0; round < 20; round++) {
                String freed = writer(take);
                permits.add(reader(take));
                assertThat(permits).doesNotContain(freed);
                writer("free @-many");
                permits.add((round % 3 == 0 ? first : second).apply(take.replace("@", name)));
            }
            assertThat(permits).hasSize(40).doesNotHaveDuplicates().allMatch(permit -> Integer.parseInt(permit) < 40);
            assertThat(List.of(writer(take), reader(take))).containsOnly(BUSY);
        }

        void shareMinimumHolds() {
            assertThat(writer("take @-job EXCLUSIVE 1 60 600")).containsOnlyDigits();
            writer("free @-job");
            assertThat(reader("take @-job EXCLUSIVE 1 0 0")).isEqualTo(BUSY);
        }

        void sharePermits() {
            assertThat(writer("take @-permits EXCLUSIVE 2 0 600")).isEqualTo("0");
            assertThat(reader("take @-permits EXCLUSIVE 2 0 0")).isEqualTo("1");
            writer("free @-permits");
            assertThat(reader("take @-permits EXCLUSIVE 2 0 0")).isEqualTo(BUSY);
        }

        void shareTheQueue(Deployment servers) {
            reader("take @-queue READ 1 0 0");
            writer("start take @-queue WRITE 1 60 0");
            awaitKey(servers, "distlock:queue.*" + name + "-queue");
            assertThat(reader("take @-queue READ 1 0 0"))
                    .as("behind the writer")
                    .isEqualTo(BUSY);
            reader("free @-queue");
            assertThat(writer("await take @-queue WRITE 1 60 0")).containsOnlyDigits();
        }

        void shareReceipts() {
            assertThat(List.of(writer("receipt @-sum first 5"), reader("receipt @-sum first 5")))
                    .containsOnly("Counted[n=5, tags=[a, 1.5]]");
            assertThat(reader("receipt @-sum first 6")).isEqualTo("IllegalArgumentException");
            assertThat(reader("receipt @-sum second 1")).startsWith("Counted[n=6,");
        }

        /** Nine units in three segments, so an order for seven moves units between them. */
        void shareStock() {
            assertThat(Stream.of("create @", "deduct @ a 7 ann/:%", "refund @ b 1 bob", "add @")
                            .map(this::writer))
                    .containsExactly("true", "DEDUCTED", "false", "done");
            assertThat(Stream.of(
                                    "create @",
                                    "remaining @",
                                    "deduct @ a 7 ann/:%",
                                    "deduct @ b 1 bob",
                                    "deduct @ c 2 ann/:%",
                                    "deduct @ d 4 bob",
                                    "refund @ a 7 ann/:%")
                            .map(this::reader))
                    .containsExactly(
                            "false", "4", "ALREADY_DEDUCTED", "CANCELLED", "LIMIT_REACHED", "DEDUCTED", "true");
            assertThat(Stream.of("remaining @", "refund @ a 7 ann/:%", "deduct @ e 7 ann/:%", "delete @")
                            .map(this::writer))
                    .containsExactly("7", "false", "DEDUCTED", "true");
            assertThat(reader("remaining @")).isEqualTo("UnknownItemException");
        }

        void shareResults() {
            assertThat(writer("pay @ 19.90")).contains("amount=19.90").isEqualTo(reader("pay @ 19.9"));
            assertThat(reader("pay @ 20")).isEqualTo("RequestMismatchException");
            assertThat(writer("respond @")).contains("201", "<a b>; rel=x").isEqualTo(reader("respond @"));
            assertThat(writer("oversize @")).isEqualTo("2000000");
            assertThat(reader("oversize @"))
                    .isEqualTo(name.equals("old") ? "ResultUnavailableException" : "DistlockException");
        }

        /** The release refuses what it would get wrong, and today's code takes what the release stored as that would. */
        void shareWhatFormat1Lacks() {
            assertThat(writer("tag @-t")).endsWith(", x, y]").isEqualTo(reader("tag @-t"));
            String moved = writer("move @-m in");
            assertThat(reader("move @-m in")).isEqualTo(moved).hasSize(36);
            String stamp = writer("stamp @-s");
            String typed = writer("type @-y");
            String delivered = writer("deliver @-d");
            List<String> repeats = Stream.of("stamp @-s", "type @-y", "deliver @-d")
                    .map(this::reader)
                    .toList();
            if (name.equals("old")) {
                assertThat(repeats)
                        .containsExactly(stamp.replace("08:00+08:00", "00:00Z"), typed, "RequestMismatchException");
            } else {
                assertThat(repeats)
                        .containsExactly("DistlockException", "IllegalArgumentException", "IllegalArgumentException");
                assertThat(Stream.of("stamp @-s", "type @-y", "deliver @-d", "move @-m out")
                                .map(this::writer))
                        .containsExactly(stamp, typed, delivered, "RequestMismatchException");
            }
            assertThat(Stream.of("t", "m", "s", "y", "d").map(key -> reader("runs @-" + key)))
                    .containsOnly("0");
        }

        void shareRunningCalls(Deployment servers) {
            writer("start stall @");
            awaitKey(servers, "distlock:idempotent:stall:" + name);
            reader("resume @ second");
            assertThat(reader("stall @")).isEqualTo("RequestInProgressException");
            writer("resume @ first");
            assertThat(List.of(writer("await stall @"), reader("stall @"))).containsOnly("first");
        }

        private static void awaitKey(Deployment servers, String pattern) {
            eventually(() -> assertThat(servers.leftovers()).anyMatch(key -> key.matches(pattern)));
        }
    }
}
