package com.example.shop;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Sale {
    private final StockTemplate stock;
    private final Orders orders;

    public Sale(StockTemplate stock, Orders orders) {
        this.stock = stock;
        this.orders = orders;
        stock.create("phone", 100, StockOptions.segments(1).limitPerBuyer(1));
    }

    @Transactional
    public DeductResult buy(String orderId, String buyer) {
        DeductResult result = stock.deduct(StockOrder.of("phone", orderId, 1).by(buyer));
        if (result == DeductResult.DEDUCTED) {
            orders.save(new Order(orderId, buyer));
        }
        return result;
    }
}
