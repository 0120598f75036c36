package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.lock.engine.LockProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What the features' tables share. None of them touches a database until a method or a call asks for it. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(JdbcProperties.class)
class JdbcConfiguration {
    static final String SPRING_JDBC = "org.springframework.jdbc.datasource.DataSourceTransactionManager";

    @Bean
    Table.Settings distlockTableSettings(JdbcProperties jdbc, LockProperties lock, Scheduler scheduler) {
        return new Table.Settings(jdbc, lock.attemptTimeout(), scheduler);
    }
}
