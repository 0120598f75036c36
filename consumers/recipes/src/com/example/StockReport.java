package com.example;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.OnBusy;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;

@Configuration
@EnableScheduling
class StockReport {
    private final JdbcClient jdbc;

    StockReport(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Scheduled(cron = "${report.cron:0 0 * * * *}")
    @DistributedLock(key = "'stock-report'", minHoldTime = "1m", onBusy = OnBusy.SKIP)
    @Transactional
    public void write() {
        jdbc.sql("insert into report select current_timestamp, sum(stock) from product")
                .update();
    }
}
