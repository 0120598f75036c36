package com.example;

import java.util.Objects;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** It reads before the lock, as most services do. */
@Service
public class Payments {
    private final WalletMapper mapper;
    private final Wallets wallets;

    Payments(WalletMapper mapper, Wallets wallets) {
        this.mapper = mapper;
        this.wallets = wallets;
    }

    @Transactional
    public void pay(long id, long amount) {
        Objects.requireNonNull(mapper.selectById(id), "There is no such wallet");
        wallets.debit(id, amount);
    }

    @Transactional(isolation = Isolation.READ_COMMITTED)
    public void payWithReadCommitted(long id, long amount) {
        pay(id, amount);
    }
}
