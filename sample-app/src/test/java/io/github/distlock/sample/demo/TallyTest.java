package io.github.distlock.sample.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TallyTest {
    @Test
    void countsErrorsByReason() {
        Tally tally = new Tally(4);
        RuntimeException down = new StoreUnavailableException("down", null);

        Stream.of(down, new OutcomeUnknownException("silent", null), down)
                .forEach(failure -> tally.count(() -> {
                    throw failure;
                }));
        tally.count(() -> true);

        assertThat(tally.figures().errors())
                .isEqualTo(Map.of("the store was not available", 2, "the store did not answer", 1));
        assertThat(tally.figures().unknown()).isOne();
    }
}
