package io.github.distlock.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartFactoryBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** A part of distlock that must also see the beans of parent and child contexts, where its post-processors do not run. */
public interface ContextWatcher {

    void watch(ConfigurableListableBeanFactory beans);

    /** Shows the visitor each bean that exists now, and each that is made later. Scoped proxies are left out. */
    static void forEachBean(ConfigurableListableBeanFactory beans, BiConsumer<String, Object> visitor) {
        record Visit(BiConsumer<String, Object> visitor) implements BeanPostProcessor {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (!(bean instanceof AopInfrastructureBean)) {
                    visitor.accept(name, bean);
                }
                return bean;
            }
        }
        Visit visit = new Visit(visitor);
        beans.addBeanPostProcessor(visit);
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean instanceof FactoryBean<?> factory) {
                bean = productOf(factory, name, beans);
            }
            if (bean != null) {
                visit.postProcessAfterInitialization(bean, name);
            }
        }
    }

    /** Null if nothing has asked for it yet, so that it stays lazy. */
    private static @Nullable Object productOf(
            FactoryBean<?> factory, String name, ConfigurableListableBeanFactory beans) {
        boolean used = beans.getDependentBeans(name).length > 0
                || (factory instanceof SmartFactoryBean<?> smart && smart.isEagerInit());
        try {
            return used && factory.isSingleton() ? beans.getBean(name) : null;
        } catch (BeansException onlyTheFactoryIsUsed) {
            return null;
        }
    }

    static List<ConfigurableListableBeanFactory> ancestors(ConfigurableListableBeanFactory beans) {
        List<ConfigurableListableBeanFactory> ancestors = new ArrayList<>();
        if (beans.getParentBeanFactory() instanceof ConfigurableListableBeanFactory parent) {
            ancestors.add(parent);
            ancestors.addAll(ancestors(parent));
        }
        return ancestors;
    }
}
