package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Three JVMs run one workload on PostgreSQL through one fault after another, each while a client is at a given step. */
final class DatabaseRun implements AutoCloseable {
    final SqlServer database = SqlServer.postgres("fsync=off");
    final Deployment deployment;
    final Faults faults;
    private final Workload.Mix mix;
    private final Workload workload;
    private final List<String> settings = new ArrayList<>(List.of("faults.url=" + database.url()));
    private final List<Client> clients = new ArrayList<>();
    private final Map<String, Integer> suffered = new TreeMap<>();
    private final Random random;

    DatabaseRun(Workload.Mix mix, String topology, long seed, String... settings) {
        this.mix = mix;
        this.workload = mix.create().get(0);
        this.deployment = Deployment.of(topology);
        this.random = new Random(seed);
        this.faults = new Faults(deployment, clients, () -> "lock:" + random.nextInt(TransferService.ACCOUNTS), random);
        this.settings.addAll(List.of(settings));
        workload.createTables(database.jdbc());
        for (int i = 0; i < 3; i++) {
            clients.add(new Client(deployment, this.settings, mix, List.of(workload), seed + 100L * i));
        }
    }

    Faults.Fault flush() {
        return new Faults.Fault("flushed Redis", 1000, holder -> {
            flushOnce();
            return () -> {};
        });
    }

    /** Each kind that every workload bears, once. */
    List<Faults.Fault> kinds() {
        List<Faults.Fault> all = new ArrayList<>(List.of(
                flush(),
                new Faults.Fault("Redis flushed every 40ms", 1000, holder -> flushAgainAndAgain()),
                new Faults.Fault("frozen client and flushed Redis", 3500, holder -> {
                    holder.freeze();
                    flushOnce();
                    return holder::thaw;
                }),
                new Faults.Fault("killed client and flushed Redis", 0, holder -> {
                    holder.kill();
                    flushOnce();
                    return holder::start;
                }),
                new Faults.Fault("dropped database connections", 0, holder -> {
                    database.jdbc()
                            .execute("select pg_terminate_backend(pid) from pg_stat_activity"
                                    + " where backend_type = 'client backend' and pid <> pg_backend_pid()");
                    return () -> {};
                })));
        faults.all().stream()
                .filter(fault -> fault.name()
                        .matches("planned failover|killed server|(killed|frozen|cut-off) client|dropped connections"))
                .forEach(all::add);
        return all;
    }

    /** Suffers the kinds in turn, as often as the properties say, each at the next step in each round. It writes the report. */
    void run(String name, List<Faults.Fault> kinds, Enum<?>[] steps) throws Exception {
        int count = Integer.getInteger("faults.count", kinds.size());
        long start = System.nanoTime();
        for (int done = 1; done <= count; done++) {
            suffer(kinds.get(done % kinds.size()), steps[(done % kinds.size() + done / kinds.size()) % steps.length]);
            assertThat(violations()).as("violations after %d faults", done).isEmpty();
        }
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
        clients.forEach(Client::stop);
        try (App app = new App(deployment, settings, mix.beans())) {
            Files.writeString(
                    Path.of("target", name + ".txt"),
                    "%ds: %d faults, %s, faults %s%n".formatted(seconds, count, workload.check(app), suffered));
        }
    }

    /** Inflicts the fault, repairs it, and waits for the workload to go on. */
    void suffer(Faults.Fault fault, Enum<?> step) throws Exception {
        System.out.println(LocalTime.now(ZoneOffset.UTC) + " " + fault.name() + " at " + step);
        Client holder = faults.pick(clients);
        Runnable goOn = holder.catchHolding(step.name());
        Runnable repair = fault.begin().apply(holder);
        boolean waitsThroughout = random.nextBoolean() && !fault.name().startsWith("killed client");
        if (!waitsThroughout) {
            goOn.run();
        }
        holdsFor(
                ofMillis(fault.millis() == 0 ? 0 : 100 + random.nextInt(fault.millis() - 100)),
                () -> clients.forEach(Client::assertWorking));
        repair.run();
        if (waitsThroughout) {
            goOn.run();
        }
        deployment.awaitSettled();
        long before = workload.progress();
        eventually(() -> assertThat(workload.progress())
                .as("the calls go on after: %s", fault.name())
                .isGreaterThan(before + 5));
        suffered.merge(fault.name(), 1, Integer::sum);
    }

    List<String> violations() {
        return workload.violations(database.jdbc());
    }

    List<RedisProcess> masters() {
        return deployment.servers().stream()
                .map(RedisProcess.class::cast)
                .filter(RedisProcess::isMaster)
                .toList();
    }

    @Override
    public void close() {
        clients.forEach(Client::close);
        deployment.close();
        database.close();
    }

    private Runnable flushAgainAndAgain() {
        AtomicBoolean flushing = new AtomicBoolean(true);
        Future<Boolean> flusher = inThread(() -> {
            do {
                flushOnce();
                Workload.pause(40);
            } while (flushing.get());
            return true;
        });
        return () -> {
            flushing.set(false);
            finish(flusher);
        };
    }

    private void flushOnce() {
        masters().forEach(master -> master.call("FLUSHALL"));
    }
}
