package io.github.distlock.internal.idempotency.result;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.ResponseEntity;

/** A result is stored by one version of its class, and read by the next. */
class DeployTest extends OnEachMapper {
    record Paid(String receipt, long cents) {}

    record Renamed(String receiptId, long cents) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record RenamedAndSparse(String receiptId, long cents) {}

    record Retyped(String receipt, BigDecimal amount) {}

    record Aliased(@JsonAlias("receipt") String receiptId, long cents) {}

    record Smaller(String receipt) {}

    record Larger(String receipt, long cents, String note) {}

    record Page<T>(Map<String, List<T>> content) {}

    private static final Paid PAID = new Paid("r1", 1999);

    @ParameterizedTest
    @ValueSource(classes = {Renamed.class, RenamedAndSparse.class, Retyped.class})
    void aRenamedFieldIsRefusedInEachForm(Class<?> next) {
        assertThatThrownBy(() -> forms(next).read(forms(Paid.class).write(PAID)))
                .hasMessageContaining("seems to have been renamed");
        assertThatThrownBy(() -> forms(next).read(fields("{\"receipt\":\"r1\",\"cents\":\"1999\"}")))
                .hasMessageContaining("seems to have been renamed");
    }

    @Test
    void soIsOneDeepInsideAResponse() throws IOException {
        StoredResult stored = forms(new ParameterizedTypeReference<ResponseEntity<Page<Paid>>>() {})
                .write(ResponseEntity.ok(new Page<>(Map.of("a", List.of(PAID)))));

        assertThat(stored.json()).isNotNull();
        assertThatThrownBy(() -> forms(new ParameterizedTypeReference<ResponseEntity<Page<Renamed>>>() {})
                        .read(stored))
                .hasMessageContaining("Renamed seems to have been renamed");
    }

    @Test
    void aFieldMayBeAddedRemovedOrGivenAnAlias() throws IOException {
        StoredResult stored = forms(Paid.class).write(PAID);

        assertThat(forms(Smaller.class).read(stored)).isEqualTo(new Smaller("r1"));
        assertThat(forms(Larger.class).read(stored)).isEqualTo(new Larger("r1", 1999, null));
        assertThat(forms(Aliased.class).read(stored)).isEqualTo(new Aliased("r1", 1999));
    }
}
