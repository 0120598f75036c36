package io.github.distlock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.Leadership;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Processes;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** How long an election has no leader after the leader's JVM has been stopped or killed. */
public final class LeaderSuite {
    private static final int ROUNDS = 5;
    private static final List<String> LEASE =
            List.of("distlock.lock.watchdog-timeout=6s", "distlock.zookeeper.session-timeout=6s");
    private static final LockOptions OFFICE = LockOptions.key("office");

    private final Bench bench;

    LeaderSuite(Bench bench) {
        this.bench = bench;
    }

    /** The leader's JVM. It takes its properties, and shuts down at a SIGTERM. */
    public static void main(String[] properties) {
        App app = new App(List.of(properties));
        Runtime.getRuntime().addShutdownHook(new Thread(app::close));
        app.get(LeaderElection.class).lead(OFFICE, lock -> {
            System.out.println("leads");
            Conditions.untilInterrupted();
        });
        Conditions.untilInterrupted();
    }

    void run() throws Exception {
        bench.report.table("The next leader, with a lease of 6s", "store", "after SIGTERM, ms", "after SIGKILL, ms");
        for (String topology : List.of("single", "redlock", "zookeeper")) {
            try (Deployment servers = Deployment.of(topology);
                    App next = new App(servers, LEASE)) {
                bench.report.row(
                        topology,
                        vacancies(servers, next, Process::destroy),
                        vacancies(servers, next, Process::destroyForcibly));
            }
        }
    }

    private static String vacancies(Deployment servers, App next, Consumer<Process> stop) throws InterruptedException {
        LongSummaryStatistics millis = new LongSummaryStatistics();
        for (int round = 0; round < ROUNDS; round++) {
            Process leader = Processes.start(Processes.java(
                    LeaderSuite.class,
                    Stream.concat(servers.properties().stream(), LEASE.stream()).toList()));
            Assert.state(leader.inputReader(UTF_8).lines().anyMatch("leads"::equals), "The first leader did not start");
            CompletableFuture<Long> began = new CompletableFuture<>();
            Leadership candidate =
                    next.get(LeaderElection.class).lead(OFFICE, lock -> began.complete(System.nanoTime()));
            try (candidate) {
                // The rounds end at different points between two renewals, the first just after one.
                Thread.sleep(2050 + 400L * round);
                long stopped = System.nanoTime();
                stop.accept(leader);
                millis.accept(NANOSECONDS.toMillis(Conditions.finish(began) - stopped));
            }
            leader.waitFor();
        }
        return Report.range(millis.getMin(), millis.getMax());
    }
}
