package io.github.distlock.sample.shop;

import io.github.distlock.sample.sellers.Seller;
import jakarta.validation.constraints.Min;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Sells one product by any of the strategies. */
@RestController
class StockController implements InitializingBean {
    static final String SKU = "phone";

    private final Map<String, Seller> sellers;

    StockController(Map<String, Seller> sellers) {
        this.sellers = new TreeMap<>(sellers);
    }

    @Override
    public void afterPropertiesSet() {
        sellers.values().forEach(seller -> seller.loadIfAbsent(SKU, 1000));
    }

    @PostMapping("/deduct_stock")
    Seller.Sale deduct(
            @RequestParam(defaultValue = "lock") String strategy,
            @RequestParam(defaultValue = "1") @Min(1) int quantity) {
        Seller seller = sellers.get(strategy.strip().toLowerCase(Locale.ROOT));
        if (seller == null) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "strategy must be one of " + sellers.keySet());
        }
        seller.prepare();
        return seller.sell(SKU, quantity);
    }

    @PostMapping("/redlock")
    Seller.Sale deductUnderRedlock(@RequestParam(defaultValue = "1") @Min(1) int quantity) {
        return deduct("redlock", quantity);
    }

    @GetMapping("/stock")
    Map<String, Long> remaining() {
        Map<String, Long> remaining = new TreeMap<>();
        sellers.forEach((strategy, seller) -> remaining.put(strategy, seller.remaining(SKU)));
        return remaining;
    }

    @PostMapping("/stock/reset")
    Map<String, Long> reset(@RequestParam(defaultValue = "1000") @Min(0) int units) {
        sellers.values().forEach(seller -> seller.reset(SKU, units));
        return remaining();
    }
}
