package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Sells a product that the controller has read before the lock. */
@Service
public class Sales {
    private final Products products;

    public Sales(Products products) {
        this.products = products;
    }

    @DistributedLock(key = "'product:' + #id", waitTime = "60s")
    @Transactional
    public boolean sell(long id) {
        return products.findById(id).orElseThrow().takeOne();
    }

    @DistributedLock(key = "'product:' + #id", waitTime = "60s")
    @Transactional
    public boolean sell(long id, Product product) {
        return product.takeOne();
    }

    @Idempotent(name = "sell", key = "#order", fingerprint = "#id", store = "jdbc")
    @DistributedLock(key = "'product:' + #id", waitTime = "60s")
    @Transactional
    public boolean sellOnce(String order, long id, Product product) {
        return product.takeOne();
    }
}
