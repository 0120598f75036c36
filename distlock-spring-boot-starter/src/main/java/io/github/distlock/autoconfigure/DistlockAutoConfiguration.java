package io.github.distlock.autoconfigure;

import io.github.distlock.internal.lua.LuaScriptsReclaimer;
import io.github.distlock.internal.lua.LuaScriptsRegistrar;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;

/**
 * Sets distlock up. It comes after Redisson's own starter, whose client it then uses, and before
 * Boot's handler of WebFlux errors, which would end them before ours saw them.
 */
@AutoConfiguration(
        afterName = {
            "org.redisson.spring.starter.RedissonAutoConfiguration",
            "org.redisson.spring.starter.RedissonAutoConfigurationV2",
            "org.redisson.spring.starter.RedissonAutoConfigurationV4"
        },
        beforeName = {
            "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
            "org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration"
        })
@Import({
    CoreConfiguration.class,
    AdvisorConfiguration.class,
    DisabledConfiguration.class,
    LuaScriptsRegistrar.class,
    LuaScriptsReclaimer.class
})
@ImportRuntimeHints(DistlockHints.class)
public final class DistlockAutoConfiguration {}
