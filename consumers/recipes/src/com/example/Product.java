package com.example;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Product {
    @Id
    private long id;

    private int stock;

    boolean takeOne() {
        if (stock == 0) {
            return false;
        }
        stock--;
        return true;
    }

    void add(int units) {
        stock += units;
    }
}
