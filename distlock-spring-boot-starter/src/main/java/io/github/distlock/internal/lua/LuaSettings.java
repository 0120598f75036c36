package io.github.distlock.internal.lua;

import java.time.Duration;

/** The settings under {@code distlock.lua}. */
public record LuaSettings(Duration timeout, Duration receiptTtl, long maxSteps, boolean waitForReplicas) {}
