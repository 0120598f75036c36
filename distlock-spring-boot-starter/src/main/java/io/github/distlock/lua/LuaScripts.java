package io.github.distlock.lua;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean of an interface whose abstract methods all carry {@link AtomicLua}. The interface must be in or below
 * the package of the {@code @SpringBootApplication} class.
 */
@Documented
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface LuaScripts {}
