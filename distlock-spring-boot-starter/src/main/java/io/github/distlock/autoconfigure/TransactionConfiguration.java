package io.github.distlock.autoconfigure;

import io.github.distlock.internal.transaction.DynamicDataSources;
import io.github.distlock.internal.transaction.ThreadTransactions;
import io.github.distlock.internal.transaction.TransactionManagers;
import io.github.distlock.internal.transaction.Transactions;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** The application's transactions, if it has spring-tx. */
@Configuration(proxyBeanMethods = false)
class TransactionConfiguration {
    static final String SPRING_TX = "org.springframework.transaction.ConfigurableTransactionManager";

    @Bean
    @ConditionalOnMissingClass(SPRING_TX)
    Transactions distlockNoTransactions() {
        return Transactions.NONE;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = SPRING_TX)
    @Import({TransactionManagers.class, DynamicDataSources.class, ThreadTransactions.class})
    static class WithTransactions {}
}
