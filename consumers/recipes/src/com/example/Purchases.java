package com.example;

import io.github.distlock.lock.DistributedLock;
import jakarta.persistence.EntityManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Purchases {
    private final EntityManager entities;

    Purchases(EntityManager entities) {
        this.entities = entities;
    }

    @PostMapping("/products/{id}/purchases")
    @DistributedLock(key = "'product:' + #id", waitTime = "3s")
    @Transactional
    public boolean buy(@PathVariable long id) {
        return entities.find(Product.class, id).takeOne();
    }
}
