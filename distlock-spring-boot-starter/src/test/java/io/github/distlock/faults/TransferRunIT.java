package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.faults.TransferService.Step;
import io.github.distlock.testing.App;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The fault run of the fence and the records, with no attribute but their keys. docs/architecture.md names the properties that choose it. */
class TransferRunIT {
    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void moneyIsConservedAndEachPaymentCommitsOnce() throws Exception {
        String topology = System.getProperty("faults.topology", "sentinel");
        try (DatabaseRun run =
                start(topology, Long.getLong("faults.seed", 1), System.getProperty("faults.without", ""))) {
            run.run("transfer-run-" + topology, run.kinds(), Step.values());
        }
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void withBothTurnedOffTheRunFindsBothFaults() throws Exception {
        try (DatabaseRun run = start("single", 1, "fenced,store")) {
            for (int done = 0; done < 100 && run.violations().size() < 2; done++) {
                run.suffer(flushAndOvertake(run), Step.AFTER_THE_COMMIT_CHECK);
            }

            assertThat(run.violations()).hasSize(2);
        }
    }

    /** The holder stays in its commit until another call has read its old balances, and waits to write over them. */
    private static Faults.Fault flushAndOvertake(DatabaseRun run) {
        return new Faults.Fault("flushed Redis and an overtaken holder", 0, holder -> {
            Runnable repair = run.flush().begin().apply(holder);
            eventually(() -> assertThat(run.database.jdbc().queryForList("select 1 from pg_locks where not granted"))
                    .isNotEmpty());
            return repair;
        });
    }

    /** @param without what to turn off, of "fenced" and "store" */
    private static DatabaseRun start(String topology, long seed, String without) {
        return new DatabaseRun(
                Workload.Mix.TRANSFERS,
                topology,
                seed,
                "transfers.fenced=" + !without.contains("fenced"),
                without.contains("store") ? "distlock.idempotency.store=redis" : App.NO_DATA_LOSS);
    }
}
