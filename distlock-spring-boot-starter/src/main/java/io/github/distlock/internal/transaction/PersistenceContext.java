package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Types;
import jakarta.transaction.Synchronization;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.hibernate.event.spi.EventSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A JPA persistence context that Spring has bound to the thread. The static methods need neither JPA nor Hibernate to be there.
 *
 * @param provider the provider's own object behind the entity manager
 */
public record PersistenceContext(Object provider, @Nullable DataSource source) {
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
                    bound.add(new PersistenceContext(provider, sourceOf(key)));
                }
            });
        }
        return bound;
    }

    public boolean isHibernate() {
        return HIBERNATE && provider instanceof EventSource;
    }

    static boolean isHeldBy(@Nullable Object resource) {
        return JPA && resource instanceof EntityManagerHolder;
    }

    /** Null unless it is JPA's manager, and has one. */
    static @Nullable DataSource dataSourceOf(Object manager) {
        return JPA && manager instanceof JpaTransactionManager jpa ? jpa.getDataSource() : null;
    }

    /** Has the resource's commit run the step once it has written everything. False unless it is Hibernate's. */
    static boolean runAfterFlush(@Nullable Object resource, Runnable step) {
        if (HIBERNATE && providerOf(resource) instanceof EventSource session) {
            new AfterFlush(step).registerWith(session);
            return true;
        }
        return false;
    }

    /** Unwrapped as Spring's managers do, or it would pass for another database, and lend the transaction's own connection. */
    private static @Nullable DataSource sourceOf(Object key) {
        DataSource source = key instanceof EntityManagerFactoryInfo factory ? factory.getDataSource() : null;
        return source instanceof TransactionAwareDataSourceProxy proxy ? proxy.getTargetDataSource() : source;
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
}
