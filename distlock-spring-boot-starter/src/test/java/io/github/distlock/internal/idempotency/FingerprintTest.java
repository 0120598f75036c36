package io.github.distlock.internal.idempotency;

import static io.github.distlock.internal.idempotency.OnPayments.receipt;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;

class FingerprintTest {
    @Test
    void aFingerprintIgnoresOrderAndScaleButNoContent() {
        assertThat(Fingerprint.of(List.of(
                        new LinkedHashSet<>(List.of("a", "b")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)),
                        new BigDecimal("1.50"))))
                .isEqualTo(Fingerprint.of(List.of(
                        new LinkedHashSet<>(List.of("b", "a")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)).descendingMap(),
                        new BigDecimal("1.5"))));
        assertThat(Stream.of(
                                List.of("ab", "c"),
                                List.of("a", "bc"),
                                List.of("c", "ab"),
                                Arrays.asList("ab", null),
                                List.of("ab", "null"),
                                receipt(1),
                                receipt(2),
                                new ByteArrayResource(new byte[1]),
                                new byte[2],
                                Instant.EPOCH,
                                java.sql.Date.valueOf("2026-01-01"),
                                java.sql.Time.valueOf("10:00:00"))
                        .map(Fingerprint::of))
                .doesNotHaveDuplicates();
    }
}
