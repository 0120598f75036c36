package io.github.distlock.internal.transaction;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.JdbcLink;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Reports each connection that dynamic-datasource gives to a {@code @DSTransactional} method. That library tells nobody when a
 * transaction begins, and leaks its connections if a synchronization refuses the commit. It need not be there.
 */
public final class DynamicDataSources implements BeanPostProcessor, PriorityOrdered {
    private volatile @Nullable DataSource first;

    /** Before the bean is hidden inside another library's wrapper. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(ThreadTransactions.DYNAMIC && bean instanceof DynamicRoutingDataSource routing)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(true);
        proxy.addAdvice(DynamicTransaction.adviceFor(routing));
        DataSource watched = (DataSource) proxy.getProxy(bean.getClass().getClassLoader());
        first = Objects.requireNonNullElse(first, watched);
        return watched;
    }

    /** Gives the thread's transaction a connection, through which its end is seen. */
    void connect() {
        DataSource source = first;
        if (source == null) {
            throw new SetupException(
                    "distlock cannot follow this @DSTransactional method, since its DynamicRoutingDataSource is not a bean of distlock's context",
                    "Make it one, or use Spring's @Transactional");
        }
        JdbcLink.call(source::getConnection);
    }
}
