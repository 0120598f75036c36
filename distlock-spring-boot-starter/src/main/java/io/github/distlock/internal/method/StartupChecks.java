package io.github.distlock.internal.method;

import io.github.distlock.internal.ContextWatcher;
import java.util.List;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Checks every annotated method when the context starts, and later those in beans and contexts that come after. */
public final class StartupChecks implements SmartInitializingSingleton, BeanNameAware, ContextWatcher {

    private final List<Interceptor<?, ?>> interceptors;
    private final BeanChecks checks;
    private final ConfigurableListableBeanFactory beans;
    private String ownName = "";

    public StartupChecks(
            List<Interceptor<?, ?>> interceptors, BeanChecks checks, ConfigurableListableBeanFactory beans) {
        this.interceptors = interceptors;
        this.checks = checks;
        this.beans = beans;
    }

    @Override
    public void setBeanName(String name) {
        ownName = name;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> toCome = beans.containsSingleton(name)
                            || beans.getBeanDefinition(name).isAbstract()
                    ? null
                    : beans.getType(name, false);
            if (toCome != null && !toCome.isInterface()) {
                prepare(name, checks.checkClass(beans, name, toCome));
            }
        }
        ContextWatcher.forEachBean(beans, (name, bean) -> prepare(name, checks.checkBean(beans, name, bean)));
    }

    @Override
    public void watch(ConfigurableListableBeanFactory related) {
        ContextWatcher.forEachBean(related, (name, bean) -> checks.checkBean(related, name, bean));
    }

    private void prepare(String bean, List<BeanChecks.Use> uses) {
        for (BeanChecks.Use use : uses) {
            interceptors.stream()
                    .filter(interceptor ->
                            interceptor.annotation() == use.checks().annotation())
                    .forEach(interceptor -> interceptor.prepare(use.method(), use.owner()));
            // So the bean, and those that use it, are destroyed while the client is still open.
            beans.registerDependentBean(ownName, bean);
        }
    }
}
