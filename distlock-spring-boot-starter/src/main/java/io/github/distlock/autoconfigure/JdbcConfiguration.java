package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.jdbc.FenceTable;
import io.github.distlock.internal.jdbc.JdbcSettings;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.jdbc.Tables;
import io.github.distlock.internal.lock.fence.Fences;
import io.github.distlock.internal.lock.fence.JdbcFences;
import java.util.function.Predicate;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What fenced locks and the jdbc store need. None of it touches a database until a method or a call asks for one of them. */
@Configuration(proxyBeanMethods = false)
class JdbcConfiguration {
    private static final String SPRING_JDBC = "org.springframework.jdbc.datasource.DataSourceTransactionManager";

    @Bean
    @ConditionalOnMissingClass(SPRING_JDBC)
    Fences distlockNoFences() {
        return Fences.WITHOUT_JDBC;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = SPRING_JDBC)
    static class WithJdbc {
        @Bean
        Tables distlockTables(Settings settings, Scheduler scheduler) {
            DistlockProperties.Jdbc jdbc = settings.distlock().jdbc();
            Predicate<String> createsTables = url -> switch (jdbc.initializeSchema()) {
                case EMBEDDED -> url.contains(":h2:mem");
                case ALWAYS -> true;
                case NEVER -> false;
            };
            return new Tables(
                    new JdbcSettings(
                            settings.tablePrefix(),
                            createsTables,
                            jdbc.fenceTtl(),
                            settings.distlock().lock().attemptTimeout()),
                    scheduler);
        }

        @Bean
        Fences distlockFences(Tables tables, BeanFactory beans) {
            return new JdbcFences(new FenceTable(tables), beans);
        }

        @Bean
        RecordTable distlockRecordTable(Tables tables) {
            return new RecordTable(tables);
        }
    }
}
