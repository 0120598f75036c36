package com.example;

import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** One instance, with Boot's defaults, and so with open-in-view. */
@SpringBootApplication
@RestController
public class Shop {
    private final Products products;
    private final Sales sales;

    public Shop(Products products, Sales sales) {
        this.products = products;
        this.sales = sales;
    }

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @PostMapping("/found-again/{id}")
    boolean sellFoundAgain(@PathVariable long id) {
        return products.findById(id).isPresent() && sales.sell(id);
    }

    @PostMapping("/passed-in/{id}")
    boolean sellPassedIn(@PathVariable long id) {
        return sales.sell(id, products.findById(id).orElseThrow());
    }

    @PostMapping("/once/{id}")
    boolean sellOnce(@PathVariable long id) {
        return sales.sellOnce(
                UUID.randomUUID().toString(), id, products.findById(id).orElseThrow());
    }

    @PostMapping("/versions")
    String versions() {
        return SpringBootVersion.getVersion() + " with Hibernate " + org.hibernate.Version.getVersionString();
    }
}
