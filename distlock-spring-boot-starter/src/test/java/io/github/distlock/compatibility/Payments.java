package io.github.distlock.compatibility;

import io.github.distlock.idempotency.Idempotent;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.util.Map;
import java.util.Set;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.ResponseEntity;

/**
 * The idempotent methods whose records are in the fixtures. Each result says who ran it. The fingerprints depend on the names
 * of these classes and their fields.
 */
class Payments {
    static final Payment PAYMENT = new Payment(new BigDecimal("19.90"), Set.of("x", "y"), Map.of("k", 1L));

    @Value("${runner:today}")
    private String runner;

    record Payment(BigDecimal amount, Set<String> labels, Map<String, Long> lines) {}

    record Receipt(String runner, BigDecimal amount) {}

    record Stamp(String runner, OffsetDateTime at) {}

    record Deposit(int amount) {}

    @Idempotent(name = "pay now", key = "#id")
    public Receipt pay(String id, Payment payment) {
        return new Receipt(runner, payment.amount());
    }

    @Idempotent(name = "respond", key = "#id")
    public ResponseEntity<Receipt> respond(String id) {
        return ResponseEntity.status(201).header("Link", "<a b>; rel=x").body(new Receipt(runner, BigDecimal.TEN));
    }

    @Idempotent(name = "oversize", key = "#id")
    public String oversize(String id) {
        return "x".repeat(2_000_000);
    }

    @Idempotent(name = "stamp", key = "#id")
    public Stamp stamp(String id) {
        return new Stamp(runner, OffsetDateTime.parse("2026-01-01T08:00+08:00"));
    }

    @Idempotent(name = "tag", key = "#id")
    public Set<String> tag(String id) {
        return Set.of(runner, "x", "y");
    }

    @Idempotent(name = "take", key = "#id")
    public String take(String id, Object request) {
        return runner;
    }

    @Idempotent(name = "work", key = "#id", fingerprint = "#id")
    public String work(String id, Runnable body) {
        body.run();
        return runner;
    }
}
