package io.github.distlock.sample.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.net.URI;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Orders from the segmented stock that are safe to send twice. A real shop takes the user from the login. */
@RestController
class OrderController {
    private final StockTemplate stock;

    record Confirmation(String id, int quantity, DeductResult result, Instant placedAt) {}

    OrderController(StockTemplate stock) {
        this.stock = stock;
    }

    @PostMapping("/orders")
    @Idempotent(name = "order", key = "#user + ':' + #key")
    ResponseEntity<Confirmation> place(
            @RequestHeader("Idempotency-Key") @NotBlank @Size(max = 100) String key,
            @RequestParam @jakarta.validation.constraints.Pattern(regexp = "[^:\\s]{1,100}") String user,
            @RequestParam(defaultValue = "1") @Min(1) int quantity) {
        // The id follows from the key, so even a retry after a crash deducts once.
        String id = UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString();
        DeductResult result =
                stock.deduct(StockOrder.of(StockController.SKU, id, quantity).by(user));
        Confirmation confirmation = new Confirmation(id, quantity, result, Instant.now());
        return result.isSuccess()
                ? ResponseEntity.created(URI.create("/orders/" + id)).body(confirmation)
                : ResponseEntity.ok(confirmation);
    }

    /** The user and the quantity are the order's. A real shop reads them from its table of orders. */
    @PostMapping("/orders/{id}/refund")
    Map<String, Boolean> refund(
            @PathVariable UUID id,
            @RequestParam @NotBlank @Size(max = 100) String user,
            @RequestParam(defaultValue = "1") @Min(1) int quantity) {
        StockOrder order =
                StockOrder.of(StockController.SKU, id.toString(), quantity).by(user);
        return Map.of("refunded", Problems.answer(() -> stock.refund(order)));
    }
}
