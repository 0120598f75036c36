package io.github.distlock.internal.jpa;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.transaction.PersistenceContext;
import java.util.List;
import java.util.function.Predicate;

/** Reads the thread's entities again. It needs neither JPA nor Hibernate to be there. */
public final class EntityRefresh {
    private final Warnings warnings = new Warnings(EntityRefresh.class);
    private final boolean enabled;

    public EntityRefresh(JpaProperties properties) {
        this.enabled = properties.refresh();
    }

    /**
     * For a method that has just been granted a lock.
     *
     * @param soon the databases on which a transaction is about to begin, and to do this
     */
    public void refreshAtGrant(String method, Predicate<Database> soon) {
        for (PersistenceContext context : enabled ? PersistenceContext.bound() : List.<PersistenceContext>of()) {
            if (!context.isHibernate()) {
                throw new SetupException(
                        method
                                + " got its lock inside a persistence context that is not Hibernate's, whose entities may be stale and cannot be read again",
                        "Take the lock before the transaction, with spring.jpa.open-in-view=false. Or refresh them in each locked method, and set distlock.jpa.refresh=false");
            }
            HibernateSession session = new HibernateSession(context);
            if (session.isInTransaction() || context.database() == null || !soon.test(context.database())) {
                session.refresh(method, warnings);
            }
        }
    }

    /** For the first transaction under the lock on that database. */
    public void refresh(String method, Database database) {
        if (enabled) {
            HibernateSession.on(database).forEach(session -> session.refresh(method, warnings));
        }
    }
}
