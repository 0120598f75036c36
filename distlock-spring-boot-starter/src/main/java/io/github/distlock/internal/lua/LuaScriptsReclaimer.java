package io.github.distlock.internal.lua;

import io.github.distlock.lua.LuaScripts;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.ScannedGenericBeanDefinition;
import org.springframework.util.ClassUtils;

/** Takes a {@link LuaScripts} interface back from a scan that makes a bean of every interface, as MyBatis's {@code @MapperScan} does. */
public final class LuaScriptsReclaimer implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
        for (String name : beans.getBeanDefinitionNames()) {
            if (beans.getBeanDefinition(name) instanceof ScannedGenericBeanDefinition scanned
                    && scanned.getMetadata().isInterface()
                    && scanned.getMetadata().isAnnotated(LuaScripts.class.getName())) {
                Class<?> type =
                        ClassUtils.resolveClassName(scanned.getMetadata().getClassName(), beans.getBeanClassLoader());
                registry.removeBeanDefinition(name);
                LuaScriptsRegistrar.register(type, registry);
                registry.registerAlias(type.getName(), name);
            }
        }
    }
}
