package io.github.distlock.internal.jpa;

import io.github.distlock.testing.App;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An application on Hibernate, with product 1, which has 200 units, a tag, a box and the offers 1 and 2. */
abstract class OnJpa extends OnRedis {
    App app;
    Locked locked;
    EntityManager entities;
    TransactionTemplate transaction;
    Statistics statistics;

    /** Another instance's view: it never takes part in this one's transactions. */
    JdbcTemplate elsewhere;

    void start(Object... parts) {
        app = app(Persistence.class, Locked.class, List.of(parts));
        locked = app.get(Locked.class);
        EntityManagerFactory factory = app.get(EntityManagerFactory.class);
        entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        transaction = new TransactionTemplate(app.get(JpaTransactionManager.class));
        statistics = factory.unwrap(SessionFactory.class).getStatistics();
        elsewhere = new JdbcTemplate(new DelegatingDataSource(app.get(DataSource.class)));
        elsewhere.batchUpdate(
                "insert into Product (id, stock, aisle) values (1, 200, 'a')",
                "insert into Product_tags (Product_id, tags) values (1, 'old')",
                "insert into Product_boxes (Product_id, size) values (1, 1)",
                "insert into Offer (id, price, version, product_id) values (1, 10, 0, 1), (2, 20, 0, 1)");
    }

    /** Binds one entity manager for the whole request, as open-in-view does. */
    void inView(Runnable request) {
        EntityManagerFactory factory = app.get(EntityManagerFactory.class);
        try (EntityManager own = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(own));
            request.run();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    Product product() {
        return entities.find(Product.class, 1L);
    }

    int stored(String query) {
        return elsewhere.queryForObject("select " + query, Integer.class);
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Persistence {
        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource(
                    "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=60000");
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource source) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(source);
            factory.setPackagesToScan(Product.class.getPackageName());
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setJpaPropertyMap(
                    Map.of("hibernate.hbm2ddl.auto", "create-only", "hibernate.generate_statistics", "true"));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }
}
