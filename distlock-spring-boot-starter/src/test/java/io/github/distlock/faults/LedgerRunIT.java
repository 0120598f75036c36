package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Replicated;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The fault run of the stock ledger. docs/architecture.md names the properties that choose it. */
class LedgerRunIT {
    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void theOrdersEqualTheStock() throws Exception {
        String topology = System.getProperty("faults.topology", "sentinel");
        try (DatabaseRun run =
                new DatabaseRun(Workload.Mix.LEDGER, topology, Long.getLong("faults.seed", 1), App.NO_DATA_LOSS)) {
            List<Faults.Fault> kinds = new ArrayList<>(run.kinds());
            kinds.addAll(List.of(
                    snapshot(run),
                    eviction(run),
                    new Faults.Fault("restarted database", 1000, holder -> run.database.crash())));
            if (run.deployment instanceof Replicated replicated) {
                kinds.add(staleReplica(run, replicated));
            }
            run.run("ledger-run-" + topology, kinds, ShopService.Step.values());
        }
    }

    @Test
    void withRedisAloneTheRunFindsTooManyOrders() throws Exception {
        try (DatabaseRun run = new DatabaseRun(
                Workload.Mix.LEDGER, "single", 1, "distlock.stock.store=redis", "distlock.accept-data-loss=true")) {
            for (int done = 0;
                    done < 100 && run.violations().stream().noneMatch(found -> found.contains("orders from"));
                    done++) {
                run.suffer(snapshot(run), ShopService.Step.AFTER_THE_SALE);
            }

            assertThat(run.violations()).anyMatch(found -> found.contains("orders from"));
        }
    }

    private static Faults.Fault snapshot(DatabaseRun run) {
        return new Faults.Fault("Redis killed back to a snapshot", 1000, holder -> {
            RedisProcess master = run.faults.pick(run.masters());
            eventually(() -> master.call("SAVE"));
            return master::crashToSnapshot;
        });
    }

    private static Faults.Fault eviction(DatabaseRun run) {
        return new Faults.Fault("evicting Redis", 1000, holder -> {
            List<RedisProcess> masters = run.masters();
            for (RedisProcess master : masters) {
                master.call(
                        "CONFIG",
                        "SET",
                        "maxmemory-policy",
                        run.faults.pick(List.of("volatile-lru", "allkeys-random")));
                master.call("CONFIG", "SET", "maxmemory", Long.parseLong(master.info("used_memory")) - 50_000);
            }
            return () -> masters.forEach(master -> master.call("CONFIG", "SET", "maxmemory", 0));
        });
    }

    /** The master sells alone, and dies. */
    private static Faults.Fault staleReplica(DatabaseRun run, Replicated deployment) {
        return new Faults.Fault("failover to a stale replica", 1000, holder -> {
            RedisProcess master = run.faults.pick(run.masters());
            List<RedisProcess> heirs = deployment.replicasOf(master);
            heirs.forEach(RedisProcess::freeze);
            master.call("CLIENT", "KILL", "TYPE", "replica");
            return () -> {
                master.kill();
                heirs.forEach(RedisProcess::thaw);
                eventually(() -> assertThat(heirs).anyMatch(RedisProcess::isMaster));
                master.start();
            };
        });
    }
}
