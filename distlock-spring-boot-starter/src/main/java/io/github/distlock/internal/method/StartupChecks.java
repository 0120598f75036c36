package io.github.distlock.internal.method;

import io.github.distlock.internal.ContextWatcher;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Checks every use of one annotation when the context starts, and later those in beans and contexts that come after. */
public final class StartupChecks implements SmartInitializingSingleton, BeanNameAware, ContextWatcher {

    private final Interceptor<?, ?> interceptor;
    private final ProxyChecks checks;
    private final ConfigurableListableBeanFactory beans;
    private String ownName = "";

    /** @param needsNoBody whether the annotation replaces the body, so that a call that misses the proxy cannot work */
    public StartupChecks(
            Interceptor<?, ?> interceptor,
            Class<?> aspect,
            boolean needsNoBody,
            ConfigurableListableBeanFactory beans) {
        this.interceptor = interceptor;
        this.checks = new ProxyChecks(interceptor.annotation(), MethodAspect.isWoven(aspect), needsNoBody);
        this.beans = beans;
    }

    @Override
    public void setBeanName(String name) {
        ownName = name;
    }

    @Override
    public void afterSingletonsInstantiated() {
        BeanChecks own = new BeanChecks(interceptor.annotation(), checks, beans);
        own.refuseAtStartUp((name, method, type) -> {
            interceptor.prepare(method, type);
            closeAfter(name);
        });
        own.warnFromNowOn(this::closeAfter);
    }

    @Override
    public void watch(ConfigurableListableBeanFactory related) {
        new BeanChecks(interceptor.annotation(), checks, related).warnFromNowOn(name -> {});
    }

    /** So the bean, and those that use it, are destroyed while the client is still open. */
    private void closeAfter(String bean) {
        beans.registerDependentBean(ownName, bean);
    }
}
