package io.github.distlock.internal.transaction;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;

/** A database whose connections Hibernate provides, as it does for each tenant. */
record SessionDatabase(
        SessionFactoryImplementor factory,
        @Nullable Object tenant,
        @Nullable DataSource source) implements JdbcDatabase {
    /**
     * Empty if the data source says it all, or the factory is not Hibernate's.
     *
     * @param session null for the one that would be opened now
     */
    static Optional<Database> of(EntityManagerFactory entities, @Nullable Object session, @Nullable DataSource source) {
        Object provider =
                entities instanceof EntityManagerFactoryInfo info ? info.getNativeEntityManagerFactory() : entities;
        if (!(provider instanceof SessionFactoryImplementor factory)) {
            return Optional.empty();
        }
        Object tenant = session instanceof Session open ? open.getTenantIdentifierValue() : currentTenant(factory);
        SessionDatabase database = new SessionDatabase(factory, tenant, source);
        return source == null || tenant != null || database.isFixed() ? Optional.of(database) : Optional.empty();
    }

    @Override
    @SuppressWarnings("unchecked")
    public void open(Consumer<JdbcLink> work) throws SQLException {
        if (tenant != null && isFixed()) {
            // A session would ask for the current tenant, and the clean-up's thread has none.
            MultiTenantConnectionProvider<Object> connections =
                    factory.getServiceRegistry().requireService(MultiTenantConnectionProvider.class);
            Connection connection = connections.getConnection(tenant);
            try {
                work.accept(new JdbcLink(connection));
            } finally {
                connections.releaseConnection(tenant, connection);
            }
        } else {
            try (Session session = ((SessionFactory) factory).openSession()) {
                session.doWork(connection -> work.accept(new JdbcLink(connection)));
            }
        }
    }

    /** Whether it has a provider of each tenant's connections. Else tenants share a schema, or Hibernate switches that. */
    @Override
    public boolean isFixed() {
        return factory.getSessionFactoryOptions().isMultiTenancyEnabled();
    }

    @Override
    public Database pinnedTo(Link link) {
        return isFixed() || source == null ? this : new SourceDatabase(source, link.place());
    }

    private static @Nullable Object currentTenant(SessionFactoryImplementor factory) {
        CurrentTenantIdentifierResolver<?> resolver =
                factory.getSessionFactoryOptions().getCurrentTenantIdentifierResolver();
        return resolver == null ? null : resolver.resolveCurrentTenantIdentifier();
    }
}
