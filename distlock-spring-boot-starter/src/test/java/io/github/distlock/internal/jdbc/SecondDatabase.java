package io.github.distlock.internal.jdbc;

import io.github.distlock.idempotency.Idempotent;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Transactional;

/** Gives the {@link Bank} a second manager, on the database at {@code second.url}. */
@Import(SecondDatabase.Service.class)
class SecondDatabase {
    @Bean
    static BeanFactoryPostProcessor firstIsPrimary() {
        return beans -> beans.getBeanDefinition("transactionManager").setPrimary(true);
    }

    @Bean
    JdbcTransactionManager second(Environment settings) {
        return new JdbcTransactionManager(new DriverManagerDataSource(settings.getRequiredProperty("second.url")));
    }

    static class Service {
        @Idempotent(name = "second", key = "#key", store = "jdbc")
        @Transactional("second")
        public String pay(String key) {
            return key;
        }
    }
}
