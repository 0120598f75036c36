package io.github.distlock.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The ledger under seeded faults. {@code -Dledger.seeds} runs more of them. */
class LedgerSimulationTest {
    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("ledger.seeds", 30));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void sellsExactlyWhateverRedisForgets(long seed) {
        assertThat(run(seed, UnaryOperator.identity())).anyMatch(event -> event.matches(".*(DEDUCTED|CONFIRMED)"));
    }

    @Test
    void aSeedReplays() {
        assertThat(run(3, UnaryOperator.identity()))
                .isEqualTo(run(3, UnaryOperator.identity()))
                .anyMatch(event -> event.startsWith("forgets"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "return bucket and | return false and | a repeat of a sold order",
                "text(now), 'LIMIT', 0, 100 | 0, 'LIMIT', 0, 100 | can still be sold"
            })
    void findsABrokenRule(String rule, String broken, String finding) {
        UnaryOperator<String> edit = script -> script.replace(rule, broken);

        assertThat(LongStream.rangeClosed(1, 100)
                        .mapToObj(seed -> catchThrowable(() -> run(seed, edit)))
                        .anyMatch(failure -> String.valueOf(failure).contains(finding)))
                .isTrue();
    }

    private static List<String> run(long seed, UnaryOperator<String> edit) {
        try (LedgerSale sale = new LedgerSale(seed, edit)) {
            sale.run();
            return sale.history;
        }
    }
}
