package io.github.distlock.internal.jpa;

import io.github.distlock.internal.transaction.PersistenceContext;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.hibernate.event.spi.EventSource;

/** A session of Hibernate 6 or 7 that is bound to the thread, as with open-in-view. */
public record HibernateSession(EventSource session) {
    HibernateSession(PersistenceContext context) {
        this((EventSource) context.provider());
    }

    /** The thread's sessions, by the data source of each. Hibernate need not be there. */
    public static Map<DataSource, HibernateSession> bound() {
        Map<DataSource, HibernateSession> sessions = new HashMap<>();
        for (PersistenceContext context : PersistenceContext.bound()) {
            if (context.isHibernate() && context.source() != null) {
                sessions.merge(
                        context.source(), new HibernateSession(context), (one, other) -> one.hasRead() ? one : other);
            }
        }
        return sessions;
    }

    /** Whether it has entities, or a connection whose snapshot the next transaction would go on with. */
    public boolean hasRead() {
        return session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0
                || (session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                        && !session.doReturningWork(Connection::getAutoCommit));
    }

    public boolean isInTransaction() {
        return session.isTransactionInProgress();
    }

    /** Runs the work on the session's connection. */
    public void lendConnection(Consumer<Connection> work) {
        session.doWork(work::accept);
    }

    /** Reads each unchanged entity again, and gives the names of the types that had changed ones. */
    List<String> refresh() {
        List<LoadedEntity> loaded = Arrays.stream(
                        session.getPersistenceContextInternal().reentrantSafeEntityEntries())
                .map(entry -> new LoadedEntity(session, entry.getKey(), entry.getValue()))
                .filter(LoadedEntity::isStored)
                .toList();
        boolean midway = !loaded.isEmpty() && isCalledByHibernate();
        List<LoadedEntity> unchanged = new ArrayList<>();
        List<String> left = new ArrayList<>();
        for (LoadedEntity entity : loaded) {
            if (midway || entity.isChanged()) {
                left.add(entity.typeName());
            } else {
                unchanged.add(entity);
            }
        }
        try {
            unchanged.removeIf(entity -> !entity.readAgain());
            // Only now, since a set hashes its members by their state.
            unchanged.forEach(LoadedEntity::loadCollectionsAgain);
        } catch (RuntimeException e) {
            throw session.getExceptionConverter().convert(e);
        }
        return left.stream().distinct().toList();
    }

    /** In an entity's callback a flush or a load is half done, and replacing a collection could delete its rows. */
    private static boolean isCalledByHibernate() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().startsWith("org.hibernate.event.")));
    }
}
