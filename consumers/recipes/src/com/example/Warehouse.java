package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import jakarta.persistence.EntityManager;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Warehouse {
    record Delivery(String id, long product, int units) {}

    private final EntityManager entities;

    Warehouse(EntityManager entities) {
        this.entities = entities;
    }

    @Idempotent(name = "delivery", key = "#delivery.id", ttl = "7d")
    @DistributedLock(key = "'product:' + #delivery.product")
    @Transactional
    public void receive(Delivery delivery) {
        entities.find(Product.class, delivery.product()).add(delivery.units());
    }
}
