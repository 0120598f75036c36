package io.github.distlock.internal.web;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Spring MVC and WebFlux.
 *
 * @param enabled Whether distlock's exceptions get an HTTP status of their own where the application does not handle them.
 */
@ConfigurationProperties("distlock.web")
public record WebProperties(@DefaultValue("true") boolean enabled) {}
