package com.example;

import java.util.List;
import java.util.function.ToIntFunction;
import org.redisson.api.RedissonClient;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AdviceMode;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.util.Assert;

/** Weaves both distlock and the transactions, and fails unless each payment commits once, together with its record. */
@SpringBootApplication
@EnableTransactionManagement(mode = AdviceMode.ASPECTJ)
public class Consumer {
    public static void main(String[] args) {
        try (ConfigurableApplicationContext app =
                SpringApplication.run(Consumer.class, "--redis.mode=embedded", "--redis.embedded.port=0")) {
            Payments payments = app.getBean(Payments.class);
            JdbcTemplate database = app.getBean(JdbcTemplate.class);
            database.execute("create table payment (id varchar(20))");
            Assert.state(!AopUtils.isAopProxy(payments), "The bean is a proxy");
            for (ToIntFunction<String> pay :
                    List.<ToIntFunction<String>>of(payments::payInItsOwnTransaction, payments::payWithoutOne)) {
                int first = pay.applyAsInt("a");
                app.getBean(RedissonClient.class).getKeys().flushall();
                Assert.state(pay.applyAsInt("a") == first, "It paid twice");
                try {
                    pay.applyAsInt("declined");
                } catch (IllegalStateException e) {
                    Assert.state(e.getMessage().equals("Declined"), e.getMessage());
                }
            }
            for (String table : List.of("payment", "distlock_idempotency")) {
                int rows = database.queryForObject("select count(*) from " + table, Integer.class);
                Assert.state(rows == 2, table + " has " + rows + " rows");
            }
        }
    }
}
