package com.example;

import io.github.distlock.lock.DistributedLock;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Wallets {
    private final WalletMapper wallets;

    Wallets(WalletMapper wallets) {
        this.wallets = wallets;
    }

    @DistributedLock(key = "'wallet:' + #id")
    @Transactional
    public void debit(long id, long amount) {
        Wallet wallet = wallets.selectById(id);
        wallet.balance -= amount;
        wallets.updateById(wallet);
    }
}
