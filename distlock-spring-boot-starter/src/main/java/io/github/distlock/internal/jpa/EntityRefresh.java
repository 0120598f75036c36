package io.github.distlock.internal.jpa;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.transaction.PersistenceContext;
import java.util.List;

/** Reads the thread's unchanged entities again. It needs neither JPA nor Hibernate to be there. */
public final class EntityRefresh {
    private final Warnings warnings = new Warnings(EntityRefresh.class);

    /** For a method that has just been granted a lock. It warns if any entity is left as it was. */
    public void refresh(String method) {
        for (PersistenceContext context : PersistenceContext.bound()) {
            if (!context.isHibernate()) {
                throw new SetupException(
                        method
                                + " got its lock inside a persistence context that is not Hibernate's, whose entities may be stale and cannot be read again",
                        "Take the lock before the transaction, with spring.jpa.open-in-view=false. Or refresh them in each locked method, and set distlock.jpa.refresh=false");
            }
            List<String> left = new HibernateSession(context).refresh();
            if (!left.isEmpty()) {
                warnings.warn(
                        method,
                        "got its lock while entities of " + left
                                + " had changes that were not yet written. They were not read again, so they may be stale. Change them only under the lock.");
            }
        }
    }
}
