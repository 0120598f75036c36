package com.example.shop;

import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockSnapshot;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Routes {
    private final Sale sale;
    private final StockAdmin admin;
    private final Orders orders;

    public Routes(Sale sale, StockAdmin admin, Orders orders) {
        this.sale = sale;
        this.admin = admin;
        this.orders = orders;
    }

    @PostMapping("/orders")
    public String buy(@RequestParam String id, @RequestParam String buyer) {
        return sale.buy(id, buyer) + "\n";
    }

    @GetMapping("/totals")
    public String totals() {
        StockSnapshot phone = admin.snapshot("phone");
        return "sold=%d available=%d orders=%d\n".formatted(phone.sold(), phone.available(), orders.count());
    }
}
