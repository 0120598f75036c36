package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.holdsFor;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.convert.DurationStyle;

/**
 * Three JVMs deduct from a fenced stock while servers and clients are killed, frozen and cut off, one fault at a time,
 * each while a client holds the lock.
 * The properties {@code faults.topology}, {@code faults.time} and {@code faults.seed} choose the run.
 */
class FaultRunIT {
    enum Fault {
        FREEZE_CLIENT,
        KILL_SERVER,
        CUT_OFF_CLIENT,
        FREEZE_SERVER,
        KILL_CLIENT,
        CUT_OFF_SERVER,
        DROP_CONNECTIONS
    }

    static Stream<String> topologies() {
        return Stream.of(System.getProperty("faults.topology", "single,sentinel,cluster,redlock,zookeeper")
                .split(","));
    }

    @ParameterizedTest
    @MethodSource("topologies")
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void nothingIsOversoldAndEveryOverlapIsReported(String topology) throws Exception {
        Duration time = DurationStyle.detectAndParse(System.getProperty("faults.time", "10s"));
        long seed = Long.getLong("faults.seed", 1);
        Random random = new Random(seed);
        History history = new History();
        List<Client> clients = new ArrayList<>();
        try (Deployment deployment = Deployment.of(topology)) {
            IntStream.range(0, 3).forEach(i -> clients.add(new Client(deployment, history, seed + 10L * i)));
            freezeAHolderPastItsLease(clients.get(0), history);
            int faults = 0;
            for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; faults++) {
                Fault fault = Fault.values()[faults % Fault.values().length];
                Client holder = pick(clients, random);
                Runnable goOn = holder.catchHolding();
                Runnable repair = inflict(fault, pick(deployment.servers(), random), holder, clients);
                boolean holdsThroughout = random.nextBoolean();
                if (!holdsThroughout) {
                    goOn.run();
                }
                // Some faults end within a lease or a failure detector's patience, and some outlast both.
                holdsFor(
                        ofMillis(fault == Fault.DROP_CONNECTIONS ? 0 : 100 + random.nextInt(3400)),
                        history::assertNoStaleWrite);
                repair.run();
                if (holdsThroughout) {
                    goOn.run();
                }
                deployment.awaitSettled();
                long sold = history.sold();
                eventually(() -> assertThat(history.sold())
                        .as("sales go on after %s", fault)
                        .isGreaterThan(sold + 10));
            }
            clients.forEach(Client::stopSelling);
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
            String report = "%s, seed %d, %ds: %d faults, %s%n"
                    .formatted(topology, seed, time.toSeconds(), faults, history.check());
            Files.writeString(Path.of("target", "fault-run-" + topology + ".txt"), report);
        } finally {
            clients.forEach(Client::close);
        }
    }

    /** Every run starts with this, whatever its seed: the holder thaws only after another client has sold. */
    private static void freezeAHolderPastItsLease(Client holder, History history) {
        Runnable goOn = holder.catchHolding();
        holder.freeze();
        long sold = history.sold();
        long refused = history.refused();
        long losses = history.losses();
        eventually(() -> assertThat(history.sold())
                .as("sales while the holder is frozen")
                .isGreaterThan(sold));
        holder.thaw();
        goOn.run();
        eventually(
                () -> assertThat(history.refused()).as("stale writes refused").isGreaterThan(refused));
        eventually(() -> assertThat(history.losses()).as("losses reported").isGreaterThan(losses));
    }

    /** Returns what repairs it. */
    private static Runnable inflict(Fault fault, Server server, Client client, List<Client> clients) {
        System.out.println(fault + " " + server.address());
        return switch (fault) {
            case KILL_SERVER -> begin(server::kill, server::start);
            case FREEZE_SERVER -> begin(server::freeze, server::thaw);
            case KILL_CLIENT -> begin(client::kill, client::start);
            case FREEZE_CLIENT -> begin(client::freeze, client::thaw);
            case CUT_OFF_CLIENT -> stall(List.copyOf(client.relays.values()));
            case CUT_OFF_SERVER ->
                stall(clients.stream()
                        .map(each -> each.relays.get(server.port()))
                        .toList());
            case DROP_CONNECTIONS ->
                begin(() -> clients.forEach(each -> each.relays.values().forEach(Relay::cut)), () -> {});
        };
    }

    private static Runnable stall(List<Relay> relays) {
        return begin(() -> relays.forEach(Relay::stall), () -> relays.forEach(Relay::heal));
    }

    private static Runnable begin(Runnable fault, Runnable repair) {
        fault.run();
        return repair;
    }

    private static <T> T pick(List<T> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
