package io.github.distlock.testing;

import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionTemplate;

/** A real database with one counter, and a transaction manager. */
@EnableTransactionManagement(proxyTargetClass = true)
public class Database {
    /** Instances with the same {@code database} property share the data. */
    @Bean
    DataSource dataSource(Environment environment) {
        return new DriverManagerDataSource("jdbc:h2:mem:"
                + environment.getProperty("database", UUID.randomUUID().toString()) + ";DB_CLOSE_DELAY=-1");
    }

    @Bean
    PlatformTransactionManager transactionManager(DataSource source) {
        return new DataSourceTransactionManager(source);
    }

    @Bean
    TransactionTemplate transactionTemplate(PlatformTransactionManager manager) {
        return new TransactionTemplate(manager);
    }

    @Bean
    Counter counter(DataSource source) {
        return counterIn(source);
    }

    public static Counter counterIn(DataSource source) {
        JdbcTemplate jdbc = new JdbcTemplate(source);
        jdbc.execute("create table if not exists counter as select 0 as n");
        return new Counter(jdbc);
    }

    /** Loses updates unless something makes its callers take turns. */
    public record Counter(JdbcTemplate jdbc) {
        public int read() {
            return jdbc.queryForObject("select n from counter", Integer.class);
        }

        public int increment() {
            int next = read() + 1;
            jdbc.update("update counter set n = ?", next);
            return next;
        }
    }
}
