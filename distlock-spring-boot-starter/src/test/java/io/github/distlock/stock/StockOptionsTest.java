package io.github.distlock.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class StockOptionsTest {
    private static final StockOptions ONE = StockOptions.segments(1);
    private static final Instant NOON = Instant.parse("2027-01-01T12:00:00Z");

    @Test
    void aSaleEndsAfterItsStart() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ONE.onSale(NOON, NOON.minusSeconds(1)))
                .withMessageContainingAll("must end after its start", "11:59:59");
        assertThatIllegalArgumentException().isThrownBy(() -> ONE.onSale(NOON, NOON));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ONE.onSale(NOON, null))
                .withMessageContaining("Instant.MAX");
    }

    @Test
    void theWindowIsAPartOfTheValue() {
        assertThat(ONE.onSale(NOON, Instant.MAX).limitPerBuyer(2))
                .isEqualTo(ONE.limitPerBuyer(2).onSale(NOON, Instant.MAX))
                .isNotEqualTo(ONE.limitPerBuyer(2))
                .hasToString("segments 1, limitPerBuyer 2, from 2027-01-01T12:00:00Z");
    }
}
