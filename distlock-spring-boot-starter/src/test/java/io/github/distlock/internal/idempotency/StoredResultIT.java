package io.github.distlock.internal.idempotency;

import static io.github.distlock.internal.idempotency.OnPayments.receipt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.testing.App;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.http.ResponseEntity;
import tools.jackson.databind.json.JsonMapper;

class StoredResultIT extends OnPayments {
    @Test
    void aResultThatCannotBeStoredLeavesACompletedMarker() {
        Payments payments = payments();
        assertThat(payments.text("a", 1 << 20)).hasSize(1 << 20);
        assertThatThrownBy(() -> payments.text("a", 1 << 20))
                .isInstanceOf(ResultUnavailableException.class)
                .hasMessageContaining("has completed, but its result could not be stored");
        assertThat(runs).hasValue(1);
    }

    static Stream<App.Setup> snakeCaseMappers() {
        return Stream.of(
                App.bean(
                        JsonMapper.class,
                        JsonMapper.builder()
                                .propertyNamingStrategy(tools.jackson.databind.PropertyNamingStrategies.SNAKE_CASE)
                                .build()),
                App.bean(
                        ObjectMapper.class,
                        new ObjectMapper()
                                .setPropertyNamingStrategy(
                                        com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE)));
    }

    @ParameterizedTest
    @MethodSource("snakeCaseMappers")
    void replaysEachKindOfResultWithTheApplicationsMapper(App.Setup mapper) {
        Payments payments = payments(mapper);
        for (int round = 0; round < 2; round++) {
            ResponseEntity<List<Receipt>> response = payments.create("a", () -> "ann");
            assertThat(response.getStatusCode().value()).isEqualTo(201);
            assertThat(response.getHeaders().get("Link")).containsExactly("<a b>; rel=x", "é\n");
            assertThat(response.getBody()).containsExactly(receipt(1));
            assertThat(payments.inherited("a")).containsExactly(receipt(2));
            assertThat(payments.text("a", 0)).isNull();
            payments.nothing("a", round);
        }
        assertThat(runs).hasValue(4);
        assertThat((String) redis.call("HGET", "distlock:idempotent:create:a", "result"))
                .contains("run_number")
                .doesNotContain("Receipt");
    }

    @Test
    void readsTheDocumentedLayout() {
        redis.call(
                "HSET",
                "distlock:idempotent:pay:a",
                "state",
                "done",
                "token",
                1,
                "fingerprint",
                "968e4a4a47be45186f05eb8e66288aaca3e1611ba9e617e53c787f1978042ab3",
                "result",
                "{\"runNumber\":9,\"amounts\":[1.10]}");

        assertThat(payments().pay("a", 5)).isEqualTo(receipt(9));
    }
}
