package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.redis.Reply;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScanTest {
    @ParameterizedTest
    @CsvSource({"2, 1, true", "1, 1, true", "2, 2, false", "3, 1, false"})
    void aNewVersionIsARestockAndSoAreUnitsThatAFailoverBringsBack(long units, long version, boolean none) {
        assertThat(scan(2, 1).hadNoRestockUntil(scan(units, version))).isEqualTo(none);
    }

    private static Scan scan(long units, long version) {
        List<?> fields = List.of("units".getBytes(UTF_8), units, "version".getBytes(UTF_8), version);
        return new Scan(List.of(new Reply(fields, true, false)));
    }
}
