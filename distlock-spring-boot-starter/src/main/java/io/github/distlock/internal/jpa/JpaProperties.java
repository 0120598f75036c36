package io.github.distlock.internal.jpa;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Locks in an application that uses JPA.
 *
 * @param refresh Whether entities that were loaded before a lock was granted are read again.
 */
@ConfigurationProperties("distlock.jpa")
public record JpaProperties(@DefaultValue("true") boolean refresh) {}
