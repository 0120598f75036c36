package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.redis.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScanTest {
    /** The first scan found 2 of the 100 units that the item was given. */
    @ParameterizedTest
    @CsvSource({
        "nothing changed, 2, 10, 2",
        "a sale, 1, 10, 2",
        "units that a failover brought back, 3, 10, 3",
        "two refunds whose units were sold again, 1, 15, 7",
        "the sum of the refunds started again, 1, 0, 100",
        "more came back than the item ever had, 1, 9223372036854775807, 100"
    })
    void theUnitsLeftBetweenTwoScansAreAtMostTheFirstTotalAndWhatCameBack(
            String meanwhile, long units, long restocked, long most) {
        assertThat(scan(2, 10).mostLeftBefore(scan(units, restocked)))
                .as(meanwhile)
                .isEqualTo(most);
    }

    private static Scan scan(long units, long restocked) {
        List<?> fields = Stream.of("units", units, "restocked", restocked, "loaded", 100)
                .map(field -> field.toString().getBytes(UTF_8))
                .toList();
        return Scan.of(List.of(new Reply(fields, true, false)));
    }
}
