package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.insist;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A silent connection may be dead, or its server may be working. */
class SilenceIT extends OnRedis {
    @Test
    void aSlowReadOnlyScriptRunsOnce() {
        // TIME stands still inside a script from Redis 7.2, but the server's CPU time does not.
        LuaCall slow = LuaCall.source("""
                local function used()
                  local cpu = redis.call('INFO', 'cpu')
                  return string.match(cpu, 'used_cpu_user:([%d.]+)') + string.match(cpu, 'used_cpu_sys:([%d.]+)')
                end
                local start = used()
                repeat until used() - start > 1.3
                return redis.call('STRLEN', 'runs')""").readOnly(true).rollback(false);
        assertThat(app("distlock.lua.timeout=10s").lua().execute(slow, long.class))
                .isZero();
        assertThat(redis.calls("strlen")).isOne();
    }

    @Test
    void callsThatCanBeRepeatedRecoverWhenAFirewallDropsTheOpenConnections() {
        Relay firewall = relay();
        App app = app(firewall, Payments.class);
        Payments payments = app.get(Payments.class);
        Till.STOCK.load(app, 9);
        payments.pay("before");
        firewall.silenceOpenConnections();
        assertThat(payments.pay("after")).isEqualTo(2);
        firewall.silenceOpenConnections();
        assertThat(app.locks().<Boolean>execute(LockOptions.key("k").waitTime(ofSeconds(10)), LockHandle::isHeld))
                .isTrue();
        firewall.silenceOpenConnections();
        assertThat(insist(() -> Till.STOCK.sell(app, "o"))).isTrue();
        assertThat(app.stock().remaining("phone")).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"distlock:idempotent:pay:", "lock:idempotent:", "running"})
    void anIdempotentCallOutlastsAnOutageAtAnyStepWithinItsWait(String step) {
        Relay relay = relay();
        Payments payments = app(
                        relay, Payments.class, "distlock.lua.timeout=200ms", "distlock.lock.attempt-timeout=200ms")
                .get(Payments.class);
        payments.pay("before");
        AtomicInteger lost = new AtomicInteger();
        // More tries than the pauses between them allow within one time-out.
        relay.loseRequests(request -> request.contains(step) && lost.incrementAndGet() <= 10);
        assertThat(payments.pay("during")).isEqualTo(2);
        assertThat(lost).hasValueGreaterThan(10);
    }
}
