package com.example;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** It has no version column, so only the lock keeps its stock right. */
@Entity
public class Product {
    @Id
    private long id;

    private int stock;

    public boolean takeOne() {
        if (stock == 0) {
            return false;
        }
        stock--;
        return true;
    }
}
