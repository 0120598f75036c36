package io.github.distlock.internal.transaction;

import java.util.Optional;

/**
 * The open transaction with which a method's writes stand or fall, as seen from right around its body.
 *
 * @param declared whether the method's own {@code @Transactional} has begun or joined it
 */
public record Participation(Transaction transaction, boolean declared) {

    /** Empty for a transaction that only reads, or has begun to end. */
    static Optional<Participation> in(Transaction transaction, boolean declared) {
        return transaction.isActive() && !transaction.isReadOnly()
                ? Optional.of(new Participation(transaction, declared))
                : Optional.empty();
    }

    /** Empty unless it is on an SQL database that distlock can reach. */
    public Optional<? extends SqlTransaction> sql() {
        return transaction.currentSql();
    }
}
