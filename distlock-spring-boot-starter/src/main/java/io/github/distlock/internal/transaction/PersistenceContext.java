package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.database.Database;
import jakarta.persistence.EntityManagerFactory;
import jakarta.transaction.Synchronization;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.SessionEventListener;
import org.hibernate.SessionFactory;
import org.hibernate.event.spi.EventSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A JPA persistence context that Spring has bound to the thread. The static methods need neither JPA nor Hibernate to be there.
 *
 * @param provider the provider's own object behind the entity manager
 */
public record PersistenceContext(Object provider, @Nullable Database database) {
    private static final boolean JPA = Types.isPresent("org.springframework.orm.jpa.EntityManagerHolder")
            && Types.isPresent("jakarta.persistence.Entity");
    private static final boolean HIBERNATE = JPA && Types.isPresent("org.hibernate.Session");

    /** Those of this thread, as with open-in-view or in a transaction. */
    public static List<PersistenceContext> bound() {
        List<PersistenceContext> bound = new ArrayList<>();
        if (JPA) {
            TransactionSynchronizationManager.getResourceMap().forEach((key, resource) -> {
                Object provider = providerOf(resource);
                if (provider != null) {
                    bound.add(new PersistenceContext(provider, databaseOf(key, resource, null)));
                }
            });
        }
        return bound;
    }

    /** The databases of those that keep a connection between their transactions. */
    static Stream<Database> idleWithConnection() {
        return bound().stream()
                .filter(context -> context.isHibernate()
                        && context.provider instanceof EventSource session
                        && !session.isTransactionInProgress()
                        && session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected())
                .flatMap(context -> Stream.ofNullable(context.database));
    }

    public boolean isHibernate() {
        return HIBERNATE && provider instanceof EventSource;
    }

    static boolean isHeldBy(@Nullable Object resource) {
        return JPA && resource instanceof EntityManagerHolder;
    }

    /** Whether its connection is that of a transaction of a JDBC manager, as a transaction-aware data source gives it. */
    public boolean borrows(Connection connection) {
        return connection instanceof ConnectionProxy proxy
                && database instanceof SourceDatabase pooled
                && TransactionSynchronizationManager.hasResource(pooled.source())
                && DataSourceUtils.isConnectionTransactional(proxy.getTargetConnection(), pooled.source());
    }

    /**
     * Null unless it is JPA's manager, and its database is known.
     *
     * @param resource what it has bound for its transaction, if that has begun
     */
    static @Nullable Database databaseOf(Object manager, @Nullable Object resource) {
        return JPA
                ? databaseOf(
                        TransactionManagers.sourceOf(manager),
                        resource,
                        manager instanceof JpaTransactionManager jpa ? jpa.getDataSource() : null)
                : null;
    }

    static boolean hasDatabase(Object manager) {
        return JPA
                && ((manager instanceof JpaTransactionManager jpa && jpa.getDataSource() != null)
                        || (HIBERNATE && TransactionManagers.sourceOf(manager) instanceof SessionFactory));
    }

    /** A manager that would join the transaction that is bound under this key. Null unless that is JPA's. */
    static @Nullable PlatformTransactionManager managerFor(Object key) {
        return JPA ? Managers.of(key) : null;
    }

    /** Null unless the resource is Hibernate's. */
    static @Nullable Connection connectionOf(@Nullable Object resource) {
        return HIBERNATE && providerOf(resource) instanceof EventSource session
                ? session.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection()
                : null;
    }

    /** Whether Hibernate has taken a connection for the resource, which it keeps with open-in-view. */
    static boolean isConnected(@Nullable Object resource) {
        return HIBERNATE
                && providerOf(resource) instanceof EventSource session
                && session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
    }

    /** Has Hibernate run the step before each of its statements. */
    static void runBeforeStatements(@Nullable Object resource, Runnable step) {
        if (HIBERNATE && providerOf(resource) instanceof EventSource session) {
            new BeforeStatement(step).registerWith(session);
        }
    }

    /** Has the resource's commit run the step once it has written everything. False unless it is Hibernate's. */
    static boolean runAfterFlush(@Nullable Object resource, Runnable step) {
        if (HIBERNATE && providerOf(resource) instanceof EventSource session) {
            new AfterFlush(step).registerWith(session);
            return true;
        }
        return false;
    }

    private static @Nullable Database databaseOf(Object key, @Nullable Object resource, @Nullable DataSource managers) {
        DataSource source = managers == null && key instanceof EntityManagerFactoryInfo factory
                ? factory.getDataSource()
                : managers;
        Optional<Database> sessions = HIBERNATE && key instanceof EntityManagerFactory factory
                ? SessionDatabase.of(factory, providerOf(resource), source)
                : Optional.empty();
        return sessions.orElse(source == null ? null : SourceDatabase.of(source));
    }

    private static @Nullable Object providerOf(@Nullable Object resource) {
        try {
            return resource instanceof EntityManagerHolder holder
                    ? holder.getEntityManager().getDelegate()
                    : null;
        } catch (IllegalStateException onlyAStatelessSession) {
            return null;
        }
    }

    /** Hibernate calls these after its flush and its version checks, just before the connection commits. */
    private record AfterFlush(Runnable step) implements Synchronization {
        void registerWith(EventSource session) {
            session.getTransaction().registerSynchronization(this);
        }

        @Override
        public void beforeCompletion() {
            step.run();
        }

        @Override
        public void afterCompletion(int status) {}
    }

    private record BeforeStatement(Runnable step) implements SessionEventListener {
        void registerWith(EventSource session) {
            session.addEventListeners(this);
        }

        @Override
        public void jdbcPrepareStatementStart() {
            step.run();
        }
    }

    /** A class of its own, since the verifier would load the manager's. */
    private static final class Managers {
        static @Nullable PlatformTransactionManager of(Object key) {
            return key instanceof EntityManagerFactory factory ? new JpaTransactionManager(factory) : null;
        }
    }
}
