package io.github.distlock.internal.lua.scripts;

import static io.github.distlock.testing.Conditions.finish;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.Profile;
import reactor.core.publisher.Mono;

class AtomicLuaIT extends OnRedis {
    private static final App.Setup SCAN =
            context -> AutoConfigurationPackages.register(context, AtomicLuaIT.class.getPackageName());

    @Test
    void anInterfaceBecomesABeanWhoseMethodsRunScripts() {
        redis.call("SET", "stock:a", 9);
        Scripts scripts = app(SCAN).get(Scripts.class);
        assertThat(scripts.deduct("a", 2)).isEqualTo(7);
        assertThat(scripts.deductOne("a")).isEqualTo(6);
        assertThat(List.of(finish(scripts.deductOnce("a", "order")), finish(scripts.deductOnce("a", "order"))))
                .containsExactly(5L, 5L);
        assertThat(scripts)
                .hasToString("@LuaScripts " + Scripts.class.getName())
                .isEqualTo(scripts);
    }

    @Test
    void aMonoRunsItsScriptForEachSubscription() {
        Mono<Long> next = app(SCAN).get(Scripts.class).next();
        assertThat(redis.keys("n")).isEmpty();
        assertThat(next.repeat(1).collectList().block()).containsExactly(1L, 2L);
    }

    @Test
    void argumentsSpreadAndTravelAsTextOrBytesButNeverAsNull() {
        Scripts scripts = app(SCAN).get(Scripts.class);
        assertThat(scripts.echo(List.of("", "库存", new BigDecimal("1E+3"), TimeUnit.DAYS), "\"]] --".getBytes(UTF_8)))
                .containsExactly("", "库存", "1000", "DAYS", "\"]] --");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scripts.echo(List.of(), null))
                .withMessageContaining("#bytes")
                .withMessageContaining("is null");
    }

    @Test
    void onABeanTheScriptRunsInPlaceOfTheBodyAndInsideItsLock() {
        assertThat(app(Service.class).get(Service.class).isLocked()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"unannotated; needs either @AtomicLua or a body", "broken; syntax error"})
    void anInterfaceThatCannotWorkStopsStartUp(String profile, String message) {
        App.Setup activate = context -> context.getEnvironment().setActiveProfiles(profile);
        assertThat(App.refusal(redis, SCAN, activate)).contains(".run", message);
    }

    @Test
    void whenDisabledTheBeanExistsAndFailsLoudly() {
        Scripts scripts = app(SCAN, "distlock.enabled=false").get(Scripts.class);
        assertThatThrownBy(() -> scripts.deductOne("a")).hasMessageContaining("distlock.enabled is false");
    }

    @LuaScripts
    interface Scripts {
        @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "#quantity")
        long deduct(String sku, int quantity);

        @AtomicLua(
                script = "classpath:lua/distlock/deduct.lua",
                keys = "'stock:' + #sku",
                args = "1",
                requestId = "#order")
        CompletableFuture<Long> deductOnce(String sku, String order);

        @AtomicLua(source = "return redis.call('INCR', KEYS[1])", keys = "'n'")
        Mono<Long> next();

        @AtomicLua(
                source = "return ARGV",
                args = {"#values", "#bytes"})
        List<String> echo(List<?> values, byte[] bytes);

        default long deductOne(String sku) {
            return deduct(sku, 1);
        }
    }

    @LuaScripts
    @Profile("unannotated")
    interface Unannotated {
        void run();
    }

    @LuaScripts
    @Profile("broken")
    interface Broken {
        @AtomicLua(source = "return +")
        void run();
    }

    static class Service {
        @DistributedLock(key = "'k'")
        @AtomicLua(source = "return redis.call('EXISTS', KEYS[1])", keys = "'lock:k'")
        boolean isLocked() {
            throw new UnsupportedOperationException();
        }
    }
}
