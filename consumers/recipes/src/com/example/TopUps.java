package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class TopUps {
    record Notice(String trade, long account, long cents, long timestamp, String signature) {}

    private final JdbcClient jdbc;

    TopUps(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Idempotent(
            name = "top-up",
            key = "#notice.trade",
            fingerprint = "{#notice.account, #notice.cents}",
            unless = "#result == 'fail'",
            ttl = "30d")
    @DistributedLock(key = "'acct:' + #notice.account")
    @Transactional
    public String credit(Notice notice) {
        int credited = jdbc.sql("update account set balance = balance + ? where id = ?")
                .params(notice.cents(), notice.account())
                .update();
        return credited == 1 ? "success" : "fail";
    }
}
