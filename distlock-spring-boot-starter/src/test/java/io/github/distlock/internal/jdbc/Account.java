package io.github.distlock.internal.jdbc;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.PreUpdate;
import jakarta.persistence.Table;
import jakarta.persistence.Transient;

/** It has no version and no token, so only a lock keeps its updates from being lost. */
@Entity
@Table(name = "account")
class Account {
    @Id
    long id;

    long balance;

    /** It is set by the flush, as an audit column is. */
    long flushes;

    @Transient
    transient Runnable duringFlush = () -> {};

    @PreUpdate
    void flushing() {
        flushes++;
        duringFlush.run();
    }
}
