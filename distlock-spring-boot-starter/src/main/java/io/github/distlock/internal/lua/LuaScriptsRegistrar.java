package io.github.distlock.internal.lua;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.lua.LuaScripts;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.util.ClassUtils;

/** Finds the {@link LuaScripts} interfaces in the application's packages, and defines a bean for each. */
public final class LuaScriptsRegistrar implements ImportBeanDefinitionRegistrar {
    private final BeanFactory beans;
    private final ClassPathScanningCandidateComponentProvider scanner;
    private final ResourceLoader resources;

    public LuaScriptsRegistrar(BeanFactory beans, Environment environment, ResourceLoader resources) {
        this.beans = beans;
        this.resources = resources;
        this.scanner = new ClassPathScanningCandidateComponentProvider(false, environment) {
            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition definition) {
                return true;
            }
        };
        scanner.setResourceLoader(resources);
        scanner.addIncludeFilter(new AnnotationTypeFilter(LuaScripts.class));
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importing, BeanDefinitionRegistry registry) {
        for (String base :
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.<String>of()) {
            for (BeanDefinition found : scanner.findCandidateComponents(base)) {
                Class<?> type = ClassUtils.resolveClassName(
                        requireNonNull(found.getBeanClassName()), resources.getClassLoader());
                if (!type.isInterface()) {
                    throw new SetupException(
                            "@LuaScripts is on the class " + type.getName(),
                            "Make it an interface, or make it a @Component and remove @LuaScripts");
                }
                register(type, registry);
            }
        }
    }

    static void register(Class<?> type, BeanDefinitionRegistry registry) {
        if (!registry.containsBeanDefinition(type.getName())) {
            registry.registerBeanDefinition(type.getName(), definition(type));
        }
    }

    private static BeanDefinition definition(Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(LuaScriptsFactory.class);
        definition.setTargetType(ResolvableType.forClassWithGenerics(LuaScriptsFactory.class, type));
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, type);
        definition.setLazyInit(false);
        return definition;
    }
}
