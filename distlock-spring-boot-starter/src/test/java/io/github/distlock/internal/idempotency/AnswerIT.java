package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.result.Mappers;
import io.github.distlock.internal.idempotency.result.Samples.Approved;
import io.github.distlock.internal.idempotency.result.Samples.Built;
import io.github.distlock.internal.idempotency.result.Samples.Created;
import io.github.distlock.internal.idempotency.result.Samples.Decision;
import io.github.distlock.internal.idempotency.result.Samples.Price;
import io.github.distlock.internal.idempotency.result.Samples.Result;
import io.github.distlock.testing.OnRedis;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** A repeat on another instance gets what the first call got, on each Jackson. */
class AnswerIT extends OnRedis {

    record Stamped(OffsetDateTime at) {}

    record Before(String id, String removed) {}

    record After(String id, int added) {}

    static class Service {
        @Idempotent(name = "price", key = "'k'")
        public Price price() {
            return new Price(1999L);
        }

        @Idempotent(name = "created", key = "'k'")
        public Created created() {
            return Created.of(42);
        }

        @Idempotent(name = "stamped", key = "'k'")
        public Stamped stamped() {
            return new Stamped(OffsetDateTime.now(ZoneOffset.ofHours(8)));
        }

        @Idempotent(name = "map", key = "'k'")
        public Map<String, Object> map() {
            return Map.of("amount", new BigDecimal("12345678901234567.890"), "count", 1L);
        }

        @Idempotent(name = "wildcard", key = "'k'")
        public Result<?> wildcard() {
            return Result.ok(new BigDecimal("0.10"));
        }

        @Idempotent(name = "bytes", key = "'k'")
        public ResponseEntity<?> bytes() {
            return ResponseEntity.ok().contentType(MediaType.APPLICATION_PDF).body(new byte[] {0, -1, 10});
        }

        @Idempotent(name = "response", key = "'k'")
        public Object response() {
            return ResponseEntity.status(201).header("Link", "a", "b").body(new Approved(BigDecimal.TEN));
        }

        @Idempotent(name = "built", key = "'k'")
        public Result<Built> built() {
            return Result.ok(Built.of(UUID.randomUUID().toString(), true));
        }

        @Idempotent(name = "sealed", key = "'k'")
        public Decision sealed() {
            return new Approved(BigDecimal.ONE);
        }

        @Idempotent(name = "deploy", key = "#id")
        public Before before(String id) {
            return new Before(id, "gone");
        }

        @Idempotent(name = "deploy", key = "#id")
        public After after(String id) {
            throw new AssertionError("It ran again");
        }

        @Idempotent(name = "deploy with fields", key = "#id")
        public Result<Before> wrappedBefore(String id) {
            return Result.ok(new Before(id, "gone"));
        }

        @Idempotent(name = "deploy with fields", key = "#id")
        public Result<After> wrappedAfter(String id) {
            throw new AssertionError("It ran again");
        }

        @Idempotent(name = "lambda", key = "'k'")
        public Result<Runnable> unstorable() {
            return Result.ok(() -> {});
        }
    }

    @ParameterizedTest
    @EnumSource(Mappers.class)
    void aRepeatEqualsTheFirstAnswerFieldByField(Mappers mapper) {
        Service first = app(Service.class, mapper.bean()).get(Service.class);
        Service other = app(Service.class, mapper.bean()).get(Service.class);
        List<Function<Service, Object>> calls = List.of(
                Service::price,
                Service::created,
                Service::stamped,
                Service::map,
                Service::wildcard,
                Service::bytes,
                Service::response,
                Service::built,
                Service::sealed);
        org.assertj.core.api.SoftAssertions.assertSoftly(softly -> calls.forEach(call -> softly.check(() -> {
            Object answer = call.apply(first);
            Object repeat = call.apply(other);
            if (answer instanceof ResponseEntity<?> || answer instanceof Map<?, ?>) {
                assertThat(repeat).isEqualTo(answer);
            } else {
                assertThat(repeat)
                        .usingRecursiveComparison()
                        .withStrictTypeChecking()
                        .withEqualsForType(Object::equals, OffsetDateTime.class)
                        .isEqualTo(answer);
            }
        })));
    }

    @ParameterizedTest
    @EnumSource(Mappers.class)
    void aDeployMayAddAndRemoveFields(Mappers mapper) {
        Service service = app(Service.class, mapper.bean()).get(Service.class);
        service.before("a");
        service.wrappedBefore("a");
        assertThat(List.of(service.after("a"), service.wrappedAfter("a").getData()))
                .containsOnly(new After("a", 0));
    }

    @ParameterizedTest
    @EnumSource(Mappers.class)
    void theFirstCallWarnsOfAResultThatCannotBeKeptAndARepeatThrows(Mappers mapper, CapturedOutput log) {
        Service service = app(Service.class, mapper.bean()).get(Service.class);
        assertThat(service.unstorable().getData()).isNotNull();
        assertThat(log)
                .contains(
                        "WARN", "Service.unstorable", "a " + Result.class.getName() + ", cannot be stored", "$$Lambda");
        assertThatThrownBy(service::unstorable)
                .hasMessageContaining("has completed, but its result could not be stored");
    }
}
