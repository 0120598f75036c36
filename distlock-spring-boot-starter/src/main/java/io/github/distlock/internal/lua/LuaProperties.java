package io.github.distlock.internal.lua;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Scripts.
 *
 * @param timeout How long a script, a stock call or the storing of a result may take.
 * @param receiptTtl How long the answer to a requestId is kept.
 * @param maxSteps The loop rounds and function calls that a script may make. A command counts as 25.
 * @param waitForReplicas Whether a script's answer waits until the replicas have its writes.
 */
@ConfigurationProperties("distlock.lua")
public record LuaProperties(
        @DefaultValue("3s") Duration timeout,
        @DefaultValue("10m") Duration receiptTtl,
        @DefaultValue("1000000") long maxSteps,
        @DefaultValue("true") boolean waitForReplicas) {
    public LuaProperties {
        Durations.positive("distlock.lua.timeout", timeout);
        SetupException.unlessAtLeast("distlock.lua.max-steps", maxSteps, 100, "100");
        // A receipt that expired between two sendings of one call would let it run twice.
        SetupException.unlessAtLeast(
                "distlock.lua.receipt-ttl", receiptTtl.toMillis(), timeout.toMillis(), "distlock.lua.timeout");
    }
}
