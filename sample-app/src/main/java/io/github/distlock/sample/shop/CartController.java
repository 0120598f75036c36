package io.github.distlock.sample.shop;

import static io.github.distlock.sample.shop.Problems.answer;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.StockTemplate;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A checkout for two items. The client names its cart and its refunds, so each request is safe to send twice. */
@RestController
class CartController implements InitializingBean {
    private static final String CAMERA = "camera";
    private static final String BATTERY = "battery";

    private final StockTemplate stock;
    private final StockAdmin admin;
    private final CheckoutTemplate checkout;

    CartController(StockTemplate stock, StockAdmin admin, CheckoutTemplate checkout) {
        this.stock = stock;
        this.admin = admin;
        this.checkout = checkout;
    }

    @Override
    public void afterPropertiesSet() {
        stock.create(CAMERA, 10, StockOptions.segments(3).limitPerBuyer(2));
        stock.create(BATTERY, 30, StockOptions.segments(3));
    }

    @GetMapping("/shelf")
    Map<String, Long> shelf() {
        return Map.of(CAMERA, stock.remaining(CAMERA), BATTERY, stock.remaining(BATTERY));
    }

    @GetMapping("/books")
    Map<String, StockSnapshot> books() {
        return Map.of(CAMERA, admin.snapshot(CAMERA), BATTERY, admin.snapshot(BATTERY));
    }

    @GetMapping("/books/{item}/movements")
    List<StockMovement> movements(@PathVariable String item, @RequestParam(required = false) @Nullable String after) {
        return answer(() -> admin.movements(item, after, 100));
    }

    @PostMapping("/carts/{id}")
    OrderState reserve(
            @PathVariable String id,
            @RequestParam @NotBlank @Size(max = 100) String user,
            @RequestParam(defaultValue = "0") @Min(0) long camera,
            @RequestParam(defaultValue = "0") @Min(0) long battery,
            @RequestParam(defaultValue = "900") @Min(1) @Max(900) int seconds) {
        return answer(() -> {
            Assert.isTrue(camera > 0 || battery > 0, "The cart needs a camera or a battery");
            Cart cart = Cart.of(id).by(user);
            cart = camera > 0 ? cart.add(CAMERA, camera) : cart;
            cart = battery > 0 ? cart.add(BATTERY, battery) : cart;
            return checkout.reserve(cart, Duration.ofSeconds(seconds));
        });
    }

    @GetMapping("/carts/{id}")
    OrderState status(@PathVariable String id) {
        return answer(() -> checkout.status(id));
    }

    /** A real shop has the payment authorised first, and captures it only if the answer is CONFIRMED. */
    @PostMapping("/carts/{id}/pay")
    OrderState pay(@PathVariable String id) {
        return answer(() -> checkout.confirm(id));
    }

    @PostMapping("/carts/{id}/extend")
    OrderState extend(@PathVariable String id, @RequestParam(defaultValue = "900") @Min(1) @Max(900) int seconds) {
        return answer(() -> checkout.extend(id, Duration.ofSeconds(seconds)));
    }

    @PostMapping("/carts/{id}/release")
    OrderState release(@PathVariable String id) {
        return answer(() -> checkout.release(id));
    }

    @PostMapping("/carts/{id}/refunds/{refundId}")
    OrderState refund(
            @PathVariable String id,
            @PathVariable String refundId,
            @RequestParam String item,
            @RequestParam(defaultValue = "1") @Min(1) long quantity) {
        return answer(() -> checkout.refund(id, refundId, item, quantity));
    }
}
