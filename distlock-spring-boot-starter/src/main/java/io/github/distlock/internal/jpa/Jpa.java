package io.github.distlock.internal.jpa;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The persistence contexts that Spring has bound to the thread. It needs neither JPA nor Hibernate to be there. */
public final class Jpa {

    private static final boolean JPA =
            isPresent("org.springframework.orm.jpa.EntityManagerHolder") && isPresent("jakarta.persistence.Entity");
    private static final boolean HIBERNATE = JPA && isPresent("org.hibernate.Session");

    private final Warnings warnings = new Warnings(Jpa.class);

    public static boolean isPersistenceContext(@Nullable Object resource) {
        return JPA && resource instanceof EntityManagerHolder;
    }

    /** Null unless it is JPA's manager, and has one. */
    public static @Nullable DataSource dataSourceOf(Object manager) {
        return JPA && manager instanceof JpaTransactionManager jpa ? jpa.getDataSource() : null;
    }

    /** The thread's Hibernate sessions, by the data source of each. */
    public static Map<DataSource, BoundSession> sessions() {
        Map<DataSource, BoundSession> sessions = new HashMap<>();
        if (HIBERNATE) {
            TransactionSynchronizationManager.getResourceMap().forEach((key, resource) -> {
                HibernateSession session = HibernateSession.of(providerOf(resource));
                DataSource source = key instanceof EntityManagerFactoryInfo factory ? factory.getDataSource() : null;
                // As Spring's managers do, or it would pass for another database, and lend the transaction's own
                // connection.
                if (source instanceof TransactionAwareDataSourceProxy proxy) {
                    source = proxy.getTargetDataSource();
                }
                if (session != null && source != null) {
                    sessions.merge(source, session, (one, other) -> one.hasRead() ? one : other);
                }
            });
        }
        return sessions;
    }

    /** Has the resource's commit run the step once it has written everything. False unless it is Hibernate's. */
    public static boolean runAfterFlush(@Nullable Object resource, Runnable step) {
        HibernateSession session = HIBERNATE ? HibernateSession.of(providerOf(resource)) : null;
        if (session != null) {
            session.runAfterFlush(step);
        }
        return session != null;
    }

    /** Reads the unchanged entities again, and warns of the method if that leaves any as they were. */
    public void refresh(String method) {
        if (!JPA) {
            return;
        }
        // A copy, since an entity's callbacks may bind more.
        for (Object resource :
                List.copyOf(TransactionSynchronizationManager.getResourceMap().values())) {
            Object provider = providerOf(resource);
            HibernateSession session = HIBERNATE ? HibernateSession.of(provider) : null;
            if (session != null) {
                List<String> left = session.refresh();
                if (!left.isEmpty()) {
                    warnings.warn(
                            method,
                            "got its lock while entities of " + left
                                    + " had changes that were not yet written. They were not read again, so they may be stale. Change them only under the lock.");
                }
            } else if (provider != null) {
                throw new SetupException(
                        method
                                + " got its lock inside a persistence context that is not Hibernate's, whose entities may be stale and cannot be read again",
                        "Take the lock before the transaction, with spring.jpa.open-in-view=false. Or refresh them in each locked method, and set distlock.jpa.refresh=false");
            }
        }
    }

    /** The provider's own object behind a bound entity manager. */
    private static @Nullable Object providerOf(@Nullable Object resource) {
        try {
            return resource instanceof EntityManagerHolder holder
                    ? holder.getEntityManager().getDelegate()
                    : null;
        } catch (IllegalStateException onlyAStatelessSession) {
            return null;
        }
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Jpa.class.getClassLoader());
    }
}
