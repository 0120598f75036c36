package io.github.distlock.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.faults.TransferService.Step;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The fault run of the fence and {@code store = "jdbc"}. docs/guarantees.md names the properties that choose it. */
class TransferRunIT {
    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void moneyIsConservedAndEachPaymentCommitsOnce() throws Exception {
        String topology = System.getProperty("faults.topology", "sentinel");
        long seed = Long.getLong("faults.seed", 1);
        try (TransferRun run = new TransferRun(topology, seed, System.getProperty("faults.without", ""))) {
            List<Faults.Fault> faults = run.faults();
            int count = Integer.getInteger("faults.count", faults.size());
            Step[] steps = Step.values();
            long start = System.nanoTime();
            for (int done = 1; done <= count; done++) {
                run.suffer(faults.get(done % faults.size()), steps[done % steps.length]);
                assertThat(run.violations())
                        .as("violations after %d faults", done)
                        .isEmpty();
            }
            Files.writeString(
                    Path.of("target", "transfer-run-" + topology + ".txt"),
                    "%s, seed %d, %ds: %d faults, %s%n"
                            .formatted(
                                    topology,
                                    seed,
                                    TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
                                    count,
                                    run.check()));
        }
    }

    @Test
    void withoutTheAttributesTheRunFindsBothFaults() throws Exception {
        try (TransferRun run = new TransferRun("single", 1, "fenced,store")) {
            for (int done = 0; done < 100 && run.violations().size() < 2; done++) {
                run.suffer(run.flush(), Step.AFTER_THE_COMMIT_CHECK);
            }

            assertThat(run.violations()).hasSize(2);
        }
    }
}
