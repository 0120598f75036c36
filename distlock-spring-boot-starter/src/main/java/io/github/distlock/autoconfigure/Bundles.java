package io.github.distlock.autoconfigure;

import io.github.distlock.internal.SetupException;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;

/** The application's SSL bundles. */
record Bundles(BeanFactory beans) {

    /** The bundle that a property names, or null if that is blank. */
    @Nullable
    SslBundle find(String property, @Nullable String name) {
        if (name == null || name.isBlank()) {
            return null;
        }
        try {
            return beans.getBean(SslBundles.class).getBundle(name.strip());
        } catch (NoSuchSslBundleException | NoSuchBeanDefinitionException e) {
            throw new SetupException(
                    property + " is '" + name + "', but there is no such bundle",
                    "Define it under spring.ssl.bundle",
                    e);
        }
    }

    @Nullable
    SslBundle of(RedisProperties redis) {
        return find("redis.ssl.bundle", redis.ssl().bundle());
    }
}
