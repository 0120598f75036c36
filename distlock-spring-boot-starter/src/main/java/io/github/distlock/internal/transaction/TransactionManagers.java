package io.github.distlock.internal.transaction;

import io.github.distlock.internal.ContextWatcher;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Gives each transaction manager that the application can reach the listener that reports its transactions. */
public final class TransactionManagers implements BeanFactoryPostProcessor, ContextWatcher {
    /** Parent contexts are not left for later, since a bean may take a lock while this context starts. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        watch(beans);
        ContextWatcher.ancestors(beans).forEach(this::watch);
    }

    @Override
    public void watch(ConfigurableListableBeanFactory beans) {
        ContextWatcher.forEachBean(beans, (name, bean) -> listenTo(managerOf(bean)));
    }

    /** What the manager binds its transaction's connection or session under, or the manager itself if it does not tell. */
    static Object sourceOf(Object manager) {
        return manager instanceof ResourceTransactionManager bound ? bound.getResourceFactory() : manager;
    }

    /** A manager need not be a bean itself. */
    private static @Nullable Object managerOf(Object bean) {
        return bean instanceof TransactionTemplate template
                ? template.getTransactionManager()
                : bean instanceof TransactionAspectSupport advice ? advice.getTransactionManager() : bean;
    }

    private static void listenTo(@Nullable Object bean) {
        if (!(bean instanceof ConfigurableTransactionManager manager)) {
            return;
        }
        TransactionExecutionListener ours = manager instanceof PlatformTransactionManager imperative
                ? new ManagerListener(imperative)
                : new SubscribedTransactions();
        // The manager may have been given a list that cannot grow.
        List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
        if (listeners.stream().noneMatch(ours.getClass()::isInstance)) {
            listeners.add(ours);
            manager.setTransactionExecutionListeners(listeners);
        }
    }
}
