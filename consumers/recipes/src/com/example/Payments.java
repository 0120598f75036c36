package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Payments {
    record Receipt(UUID id, long balance) {}

    private final JdbcClient jdbc;

    Payments(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @PostMapping("/accounts/{account}/payments")
    @Idempotent(name = "pay", key = "#account + ':' + #key")
    @DistributedLock(key = "'acct:' + #account")
    @Transactional
    public Receipt pay(
            @PathVariable long account, @RequestHeader("Idempotency-Key") String key, @RequestParam long cents) {
        long balance = jdbc.sql("select balance from account where id = ?")
                .param(account)
                .query(long.class)
                .single();
        if (cents < 1 || cents > balance) {
            throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED);
        }
        jdbc.sql("update account set balance = ? where id = ?")
                .params(balance - cents, account)
                .update();
        return new Receipt(UUID.randomUUID(), balance - cents);
    }
}
