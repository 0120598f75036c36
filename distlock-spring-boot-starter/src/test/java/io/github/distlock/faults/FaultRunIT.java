package io.github.distlock.faults;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Replicated;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Iterator;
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
 * Three JVMs run the {@link Workload}s through one fault after another, each while a client holds the lock of the fenced
 * sales. docs/architecture.md names the properties that choose the run.
 */
class FaultRunIT {
    /** "+1" stands for {@code min-replicas: 1}. */
    static Stream<String> topologies() {
        return Stream.of(System.getProperty(
                        "faults.topology", "single,sentinel,sentinel+1,cluster,cluster+1,twemproxy,redlock,zookeeper")
                .split(","));
    }

    @ParameterizedTest
    @MethodSource("topologies")
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void nothingIsOversoldOrForgottenAndEveryOverlapIsReported(String topology) throws Exception {
        long seed = Long.getLong("faults.seed", 1);
        List<String> settings = topology.endsWith("+1") ? List.of("distlock.lock.min-replicas=1") : List.of();
        List<Client> clients = new ArrayList<>();
        try (Deployment deployment = Deployment.of(topology.replace("+1", ""))) {
            Workload.Mix mix = deployment instanceof Replicated
                    ? Workload.Mix.REPLICATED
                    : topology.equals("twemproxy") ? Workload.Mix.SHARDED : Workload.Mix.SALES;
            List<Workload> workloads = mix.create();
            IntStream.range(0, 3)
                    .forEach(i -> clients.add(new Client(deployment, settings, mix, workloads, seed + 100L * i)));
            Run run = new Run(deployment, clients, workloads, new Random(seed));
            run.freezeAHolderPastItsLease();

            // A short run takes half of the kinds. The halves swap each day, and a topology's two settings have one
            // each.
            int half = (run.faults().all().size() + 1) / 2;
            long turn =
                    Long.getLong("faults.turn", LocalDate.now(ZoneOffset.UTC).toEpochDay()) + settings.size();
            System.out.println("faults.turn is " + (turn - settings.size()) % 2);
            Iterator<Faults.Fault> faults =
                    run.faults().inTurn(turn % 2 == 0 ? 0 : half).iterator();
            String time = System.getProperty("faults.time");
            int count = Integer.getInteger("faults.count", time == null ? half : Integer.MAX_VALUE);
            long start = System.nanoTime();
            long limit = time == null
                    ? Long.MAX_VALUE
                    : DurationStyle.detectAndParse(time).toNanos();
            int done = 0;
            for (; done < count && System.nanoTime() - start < limit; done++) {
                run.suffer(faults.next());
            }
            String report = "%s, seed %d, %ds: %d faults, %s%n"
                    .formatted(topology, seed, NANOSECONDS.toSeconds(System.nanoTime() - start), done, run.check());
            Files.writeString(Path.of("target", "fault-run-" + topology + ".txt"), report);
        } finally {
            clients.forEach(Client::close);
        }
    }
}
