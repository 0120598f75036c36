package io.github.distlock.internal.lock;

import java.time.Duration;

/** The settings under {@code distlock.lock}. */
public record LockSettings(
        String store,
        String keyPrefix,
        Duration waitTime,
        Duration watchdogTimeout,
        Duration attemptTimeout,
        Duration handoffWindow,
        Duration shutdownTimeout) {}
