package io.github.distlock.internal.jpa;

import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.transaction.PersistenceContext;
import io.github.distlock.lock.StaleSnapshotException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.hibernate.event.spi.EventSource;

/** A session of Hibernate 6 or 7 that is bound to the thread, as with open-in-view. The static methods need no Hibernate. */
public record HibernateSession(PersistenceContext bound) {
    /** A session that has a connection to the database, and no transaction. */
    public static Optional<HibernateSession> withIdleConnectionTo(Database database) {
        return on(database)
                .filter(session -> session.isConnected() && !session.isInTransaction())
                .findFirst();
    }

    /** The databases of the sessions that have entities, and no transaction. */
    public static List<Database> idleWithEntities() {
        List<Database> databases = new ArrayList<>(0);
        for (PersistenceContext context : PersistenceContext.bound()) {
            HibernateSession session = new HibernateSession(context);
            if (context.isHibernate()
                    && context.database() != null
                    && session.hasEntities()
                    && !session.isInTransaction()) {
                databases.add(context.database());
            }
        }
        return databases;
    }

    static Stream<HibernateSession> on(Database database) {
        return all().filter(session -> database.equals(session.bound.database()));
    }

    private static Stream<HibernateSession> all() {
        return PersistenceContext.bound().stream()
                .filter(PersistenceContext::isHibernate)
                .map(HibernateSession::new);
    }

    /** Runs the work in a short transaction on the connection of a session that has none. */
    public void lendConnection(Consumer<Link> work) {
        endSnapshot();
        new JdbcLink(connection()).inTransaction(work);
    }

    /** Without auto-commit, a read has begun a transaction that nobody knows of, and the next one would go on with its snapshot. */
    public void endSnapshot() {
        if (!JdbcLink.call(connection()::getAutoCommit)) {
            new JdbcLink(connection()).restart(true);
        }
    }

    boolean isInTransaction() {
        return session().isTransactionInProgress() || (isConnected() && bound.borrows(connection()));
    }

    /** Always in a transaction, since a database's address may send any other read to a replica. */
    void refresh(String method, Warnings warnings) {
        if (!hasEntities()) {
            return;
        } else if (isCalledByHibernate()) {
            warnings.warn(
                    method,
                    "got its lock inside an entity's callback, where entities cannot be read again, so they may be stale. Take the lock outside it.");
            return;
        }
        try {
            if (isInTransaction()) {
                readAgain(method);
            } else {
                lendConnection(link -> readAgain(method));
            }
        } catch (StaleSnapshotException e) {
            if (session().isTransactionInProgress()) {
                session().markForRollbackOnly();
            }
            throw e;
        } catch (RuntimeException e) {
            throw session().getExceptionConverter().convert(e);
        }
    }

    private void readAgain(String method) {
        EventSource session = session();
        List<LoadedEntity> entities = Arrays.stream(
                        session.getPersistenceContextInternal().reentrantSafeEntityEntries())
                .map(entry -> new LoadedEntity(session, entry.getKey(), entry.getValue()))
                .filter(LoadedEntity::isStored)
                .toList();
        List<LoadedCollection> collections = LoadedCollection.allOf(session);
        Set<String> conflicts = new TreeSet<>();
        entities.stream().filter(entity -> !entity.readAgain()).forEach(entity -> conflicts.add(entity.name()));
        // Only now, since a set hashes its members by their state.
        collections.stream()
                .filter(collection -> !collection.readAgain())
                .forEach(collection -> conflicts.add(collection.name()));
        if (!conflicts.isEmpty()) {
            throw new StaleSnapshotException(method + " got its lock while " + conflicts
                    + " had changes that were not yet written, and another transaction has changed the same. Change entities only"
                    + " under the lock, or retry the request");
        }
    }

    private EventSource session() {
        return (EventSource) bound.provider();
    }

    private boolean hasEntities() {
        return session().getPersistenceContextInternal().getNumberOfManagedEntities() > 0;
    }

    private boolean isConnected() {
        return session().getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
    }

    private Connection connection() {
        return session().getJdbcCoordinator().getLogicalConnection().getPhysicalConnection();
    }

    /** In an entity's callback a flush or a load is half done, and replacing a collection could delete its rows. */
    private static boolean isCalledByHibernate() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().startsWith("org.hibernate.event.")));
    }
}
