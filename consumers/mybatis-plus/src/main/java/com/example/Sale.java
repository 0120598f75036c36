package com.example;

import com.baomidou.mybatisplus.core.conditions.update.UpdateWrapper;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.util.Objects;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** A flash sale that reads before it sells, and then takes the price from a wallet. */
@Service
public class Sale {
    private final StockTemplate stock;
    private final WalletMapper wallets;

    Sale(StockTemplate stock, WalletMapper wallets) {
        this.stock = stock;
        this.wallets = wallets;
    }

    @Transactional
    public boolean buy(String orderId, String user) {
        Objects.requireNonNull(wallets.selectById(1), "There is no such wallet");
        if (stock.deduct(StockOrder.of("phone", orderId, 1).by(user)) != DeductResult.DEDUCTED) {
            return false;
        }
        return wallets.update(new UpdateWrapper<Wallet>().eq("id", 1).setSql("balance = balance - 1")) == 1;
    }
}
