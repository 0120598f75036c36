package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.ContextWatcher;
import io.github.distlock.internal.Types;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionOperations;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ReflectionUtils;

/** Gives each transaction manager that the application can reach the listener that reports its transactions. */
public final class TransactionManagers implements BeanFactoryPostProcessor, ContextWatcher {
    static final boolean JDBC = Types.isPresent("org.springframework.jdbc.datasource.ConnectionHolder");
    static final boolean R2DBC = Types.isPresent("org.springframework.r2dbc.connection.ConnectionHolder");
    private static final boolean ORM = Types.isPresent("org.springframework.orm.jpa.EntityManagerFactoryInfo");
    private static final Function<Class<?>, List<Field>> MANAGER_FIELDS =
            Types.cached(TransactionManagers::managerFieldsOf);

    /** Parent contexts are not left for later, since a bean may take a lock while this context starts. */
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        watch(beans);
        ContextWatcher.ancestors(beans).forEach(this::watch);
    }

    @Override
    public void watch(ConfigurableListableBeanFactory beans) {
        ContextWatcher.forEachBean(beans, (name, bean) -> {
            listenTo(managerOf(bean));
            listenToFieldsOf(requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean));
        });
    }

    /** What the manager binds its transaction's connection or session under, or the manager itself if it does not tell. */
    static Object sourceOf(Object manager) {
        return manager instanceof ResourceTransactionManager bound ? bound.getResourceFactory() : manager;
    }

    /** The same, but a JPA manager and a JDBC one on its data source agree. */
    static Object dataOf(Object manager) {
        Object source = sourceOf(manager);
        return ORM && source instanceof EntityManagerFactoryInfo jpa && jpa.getDataSource() != null
                ? jpa.getDataSource()
                : source;
    }

    /** A manager need not be a bean itself. */
    private static @Nullable Object managerOf(Object bean) {
        return bean instanceof TransactionTemplate template
                ? template.getTransactionManager()
                : bean instanceof TransactionAspectSupport advice ? advice.getTransactionManager() : bean;
    }

    /** A bean may have made a manager for itself. */
    private static void listenToFieldsOf(Object bean) {
        for (Field field : MANAGER_FIELDS.apply(bean.getClass())) {
            Object value = ReflectionUtils.getField(field, bean);
            listenTo(value == null ? null : managerOf(value));
        }
    }

    private static List<Field> managerFieldsOf(Class<?> type) {
        List<Field> found = new ArrayList<>();
        try {
            ReflectionUtils.doWithFields(
                    type,
                    found::add,
                    field -> (TransactionManager.class.isAssignableFrom(field.getType())
                                    || TransactionOperations.class.isAssignableFrom(field.getType()))
                            && field.trySetAccessible());
        } catch (IllegalStateException aFieldsTypeIsMissing) {
            // Such a bean is a library's, with an optional dependency.
        }
        return found;
    }

    private static void listenTo(@Nullable Object bean) {
        // A lazy or scoped proxy would make its target now, which is a bean of its own anyway.
        if (!(bean instanceof ConfigurableTransactionManager manager)
                || (bean instanceof Advised proxy && !proxy.getTargetSource().isStatic())) {
            return;
        }
        TransactionExecutionListener ours = manager instanceof PlatformTransactionManager imperative
                ? new ManagerListener(imperative)
                : new SubscribedTransactions(manager);
        // The manager may have been given a list that cannot grow.
        List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
        if (listeners.stream().noneMatch(ours.getClass()::isInstance)) {
            listeners.add(ours);
            manager.setTransactionExecutionListeners(listeners);
        }
    }
}
