package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.Pool;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** An application with one account, on the database at {@code bank.url}. It goes with {@link OnJdbc} or {@link OnJpa}. */
@EnableTransactionManagement(proxyTargetClass = true)
class Bank {
    /** The account, as the application reaches it. */
    interface Ledger {
        long balance();

        void set(long balance);

        default long add(long amount) {
            long next = balance() + amount;
            set(next);
            return next;
        }
    }

    @Bean
    Pool dataSource(Environment settings) {
        return new Pool(
                settings.getRequiredProperty("bank.url"),
                settings.getProperty("bank.connections", Integer.class, 10),
                settings.getProperty("bank.auto-commit", Boolean.class, true));
    }

    static Ledger ledgerIn(DataSource source) {
        JdbcTemplate jdbc = new JdbcTemplate(source);
        return new Ledger() {
            @Override
            public long balance() {
                return jdbc.queryForObject("select balance from account where id = 1", Long.class);
            }

            @Override
            public void set(long balance) {
                jdbc.update("update account set balance = ? where id = 1", balance);
            }
        };
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Advice {}

    static class OnJdbc {
        @Bean
        JdbcTransactionManager transactionManager(Pool dataSource) {
            return new JdbcTransactionManager(dataSource);
        }

        @Bean
        Ledger ledger(Pool dataSource) {
            return ledgerIn(dataSource);
        }
    }

    static class OnJpa {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(Pool dataSource, Environment settings) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(
                    settings.containsProperty("bank.aware")
                            ? new TransactionAwareDataSourceProxy(dataSource)
                            : dataSource);
            factory.setPackagesToScan(Account.class.getPackageName());
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        Ledger ledger(EntityManagerFactory factory) {
            EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
            return new Ledger() {
                @Override
                public long balance() {
                    return entities.find(Account.class, 1L).balance;
                }

                @Override
                public void set(long balance) {
                    entities.find(Account.class, 1L).balance = balance;
                }
            };
        }
    }
}
