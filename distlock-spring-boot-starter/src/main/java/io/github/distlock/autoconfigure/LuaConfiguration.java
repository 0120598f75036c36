package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.lua.DefaultLuaTemplate;
import io.github.distlock.internal.lua.LuaAnnotation;
import io.github.distlock.internal.lua.LuaMethodTemplate;
import io.github.distlock.internal.lua.LuaProperties;
import io.github.distlock.internal.lua.ScriptRunner;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaTemplate;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.io.ResourceLoader;

/** Users' scripts: the annotation and the template. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(LuaProperties.class)
class LuaConfiguration {
    @Bean
    ScriptRunner distlockScriptRunner(
            Redis redis, LuaProperties lua, ResourceLoader resources, Scheduler scheduler, Telemetry telemetry) {
        return new ScriptRunner(redis, lua, resources, scheduler, telemetry);
    }

    @Bean
    Interceptor<AtomicLua, ?> distlockLuaInterceptor(ScriptRunner runner, ConfigurableListableBeanFactory beans) {
        return Interceptor.of(new LuaAnnotation(), new LuaMethodTemplate(runner), beans);
    }

    @Bean
    @Fallback
    @Lazy(false)
    LuaTemplate distlockLuaTemplate(ScriptRunner runner) {
        return new DefaultLuaTemplate(runner);
    }
}
