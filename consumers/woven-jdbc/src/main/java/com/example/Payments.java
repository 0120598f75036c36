package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

/** Each method pays, and returns the number of payments so far. */
@Service
public class Payments {
    private final JdbcTemplate database;

    public Payments(JdbcTemplate database) {
        this.database = database;
    }

    @Idempotent(name = "own", key = "#id", store = "jdbc")
    @DistributedLock(key = "'account'")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public int payInItsOwnTransaction(String id) {
        Assert.state(LockContext.find().isPresent(), "It ran unlocked");
        return pay(id);
    }

    @Idempotent(name = "given", key = "#id", store = "jdbc")
    public int payWithoutOne(String id) {
        return pay(id);
    }

    private int pay(String id) {
        database.update("insert into payment values (?)", id);
        Assert.state(!id.equals("declined"), "Declined");
        return database.queryForObject("select count(*) from payment", Integer.class);
    }
}
