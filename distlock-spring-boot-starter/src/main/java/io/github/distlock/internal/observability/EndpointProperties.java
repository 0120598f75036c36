package io.github.distlock.internal.observability;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The Actuator endpoint.
 *
 * @param allowRelease Whether the endpoint may take a lock from its holder.
 */
@ConfigurationProperties("distlock.endpoint")
public record EndpointProperties(@DefaultValue("false") boolean allowRelease) {}
