package com.example;

import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockTemplate;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** One instance, made of the programs on the manual's task pages. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @Bean
    InitializingBean tickets(StockTemplate stock) {
        return () -> stock.create("ticket", 100, StockOptions.segments(1));
    }
}
