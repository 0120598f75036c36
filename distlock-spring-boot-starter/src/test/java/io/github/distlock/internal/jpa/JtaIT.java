package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.arjuna.objectstore.VolatileStore;
import com.arjuna.ats.jdbc.TransactionalDriver;
import com.arjuna.ats.jta.TransactionManager;
import com.arjuna.ats.jta.UserTransaction;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Hibernate under Narayana, where the flush is part of JTA's commit. */
class JtaIT extends OnRedis {
    private Locked locked;
    private EntityManager entities;
    private JdbcTemplate elsewhere;

    @BeforeEach
    void start() {
        App app = app(Jta.class, Locked.class);
        locked = app.get(Locked.class);
        entities = SharedEntityManagerCreator.createSharedEntityManager(app.get(EntityManagerFactory.class));
        elsewhere = new JdbcTemplate(app.get(JdbcDataSource.class));
        elsewhere.update("insert into Product (id, stock, aisle) values (1, 200, 'a')");
    }

    @Test
    void commitsUnderItsLock() {
        locked.transact(() -> product().take());
        assertThat(stock()).isEqualTo(199);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void rollsBackWhenTheLockIsLostWhileAListenersChangeIsFlushed() {
        assertThatThrownBy(() -> locked.transact(() ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            private final Product product = product();

                            @Override
                            public void beforeCommit(boolean readOnly) {
                                product.take();
                                product.beforeUpdate = () -> redis.call("DEL", "lock:k");
                            }
                        })))
                .isInstanceOf(LockLostException.class);
        assertThat(stock()).isEqualTo(200);
    }

    @Test
    void aFlushThatFailsRollsBackWithItsException() {
        assertThatThrownBy(() -> locked.transact(() -> {
                    product().take();
                    product().beforeUpdate = () -> {
                        throw new ArithmeticException();
                    };
                }))
                .isInstanceOf(ArithmeticException.class);
        assertThat(stock()).isEqualTo(200);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    private Product product() {
        return entities.find(Product.class, 1L);
    }

    private int stock() {
        return elsewhere.queryForObject("select stock from Product", Integer.class);
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Jta {
        static {
            // So that Narayana opens no port and writes no file.
            arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
            arjPropertyManager.getCoreEnvironmentBean().setProcessImplementation(() -> 1);
            arjPropertyManager.getObjectStoreEnvironmentBean().setObjectStoreType(VolatileStore.class.getName());
        }

        @Bean
        JdbcDataSource database() {
            JdbcDataSource database = new JdbcDataSource();
            database.setURL("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
            return database;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(JdbcDataSource database) {
            Properties enlisted = new Properties();
            enlisted.putAll(
                    Map.of(TransactionalDriver.XADataSource, database, TransactionalDriver.poolConnections, "false"));
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setJtaDataSource(
                    new SimpleDriverDataSource(new TransactionalDriver(), TransactionalDriver.arjunaDriver, enlisted));
            factory.setPackagesToScan(Product.class.getPackageName());
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create-only"));
            return factory;
        }

        @Bean
        JtaTransactionManager transactionManager() {
            return new JtaTransactionManager(
                    UserTransaction.userTransaction(), TransactionManager.transactionManager());
        }
    }
}
