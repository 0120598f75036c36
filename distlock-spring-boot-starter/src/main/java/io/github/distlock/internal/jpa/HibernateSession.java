package io.github.distlock.internal.jpa;

import jakarta.transaction.Synchronization;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.event.spi.EventSource;
import org.jspecify.annotations.Nullable;

/** A session of Hibernate 6 or 7. */
final class HibernateSession implements BoundSession {

    private final EventSource session;

    private HibernateSession(EventSource session) {
        this.session = session;
    }

    static @Nullable HibernateSession of(@Nullable Object provider) {
        return provider instanceof EventSource session ? new HibernateSession(session) : null;
    }

    @Override
    public boolean hasRead() {
        return session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0
                || (session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
                        && !session.doReturningWork(Connection::getAutoCommit));
    }

    @Override
    public boolean isInTransaction() {
        return session.isTransactionInProgress();
    }

    @Override
    public void lendConnection(Consumer<Connection> work) {
        session.doWork(work::accept);
    }

    /** Hibernate calls these after its flush and its version checks, just before the connection commits. */
    void runAfterFlush(Runnable step) {
        session.getTransaction().registerSynchronization(new Synchronization() {
            @Override
            public void beforeCompletion() {
                step.run();
            }

            @Override
            public void afterCompletion(int status) {}
        });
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
