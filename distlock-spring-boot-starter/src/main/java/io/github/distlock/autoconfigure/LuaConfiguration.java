package io.github.distlock.autoconfigure;

import io.github.distlock.internal.lua.DefaultLuaTemplate;
import io.github.distlock.internal.lua.LuaAnnotation;
import io.github.distlock.internal.lua.LuaMethodTemplate;
import io.github.distlock.internal.lua.LuaProperties;
import io.github.distlock.internal.lua.ScriptRunner;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaTemplate;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** Users' scripts: the annotation and the template. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(LuaProperties.class)
@Import(ScriptRunner.class)
class LuaConfiguration {
    @Bean
    Interceptor<AtomicLua, ?> distlockLuaInterceptor(ScriptRunner runner, ConfigurableBeanFactory beans) {
        return new Interceptor<>(new LuaAnnotation(), new LuaMethodTemplate(runner), beans);
    }

    @Bean
    @Fallback
    @Lazy(false)
    LuaTemplate distlockLuaTemplate(ScriptRunner runner) {
        return new DefaultLuaTemplate(runner);
    }
}
