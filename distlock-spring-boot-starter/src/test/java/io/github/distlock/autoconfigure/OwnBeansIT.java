package io.github.distlock.autoconfigure;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import java.lang.reflect.Proxy;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.SimpleThreadScope;

/** An application's own templates, and its own client behind a proxy. */
class OwnBeansIT extends OnRedis {

    static class OwnTemplates {
        @Bean
        LockTemplate ownLocks() {
            return mock(LockTemplate.class);
        }

        @Bean
        LuaTemplate ownLua() {
            return mock(LuaTemplate.class);
        }

        @Bean
        StockTemplate ownStock() {
            return mock(StockTemplate.class);
        }
    }

    record User(LockTemplate first, LuaTemplate second, StockTemplate third) {}

    static class Decorator {
        @Bean
        LockTemplate audited(LockTemplate distlocks) {
            return mock(LockTemplate.class, delegatesTo(distlocks));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ownTemplatesAreInjectedAndLeaveAnnotatedMethodsAlone(boolean enabled) {
        App app = app(OwnTemplates.class, User.class, Locked.class, "distlock.enabled=" + enabled);
        ApplicationContext beans = app.context();

        assertThat(app.get(User.class))
                .isEqualTo(new User(
                        beans.getBean("ownLocks", LockTemplate.class),
                        beans.getBean("ownLua", LuaTemplate.class),
                        beans.getBean("ownStock", StockTemplate.class)));
        app.get(Locked.class).run(() -> assertThat(redis.keys("lock:k")).hasSize(enabled ? 1 : 0));
        verifyNoInteractions(app.locks());
    }

    @Test
    void anOwnTemplateCanWrapOurs() {
        LockTemplate audited = app(Decorator.class).locks();

        audited.run(
                LockOptions.key("k"), lock -> assertThat(redis.keys("lock:k")).hasSize(1));

        verify(audited).run(eq(LockOptions.key("k")), any());
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "spring", "spring twice", "wrapper"})
    void aClientBehindAProxyWorks(String kind) {
        RedissonClient real = client();
        RedissonClient proxy = switch (kind) {
            case "jdk" ->
                (RedissonClient) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {RedissonClient.class},
                        (self, method, args) -> method.invoke(real, args));
            case "spring" -> (RedissonClient) new ProxyFactory(real).getProxy();
            case "spring twice" -> (RedissonClient) new ProxyFactory(new ProxyFactory(real).getProxy()).getProxy();
            default -> mock(RedissonClient.class, delegatesTo(real));
        };

        try (App app = new App(App.bean(RedissonClient.class, proxy))) {
            app.locks()
                    .run(
                            LockOptions.key("k"),
                            lock -> assertThat(redis.keys("lock:k")).hasSize(1));
        }
    }

    /** Spring Cloud's annotation is this scope, with this proxy. */
    static class Refreshable {
        @Bean(destroyMethod = "")
        @Scope(value = "refresh", proxyMode = ScopedProxyMode.TARGET_CLASS)
        RedissonClient refreshable(Supplier<RedissonClient> clients) {
            return clients.get();
        }
    }

    @Test
    void aClientThatARefreshWouldReplaceIsRefusedAndTheFixWorks() {
        RedissonClient real = client();
        App.Setup refreshScope = context -> {
            context.getBeanFactory().registerScope("refresh", new SimpleThreadScope());
            context.registerBean(Supplier.class, () -> () -> real);
        };
        App.Setup fix = context -> context.registerBean(
                "plain", RedissonClient.class, () -> real, definition -> definition.setPrimary(true));

        assertThat(App.refusal(refreshScope, Refreshable.class))
                .contains("@RefreshScope", "plain singleton", "@Primary");
        try (App app = new App(refreshScope, Refreshable.class, fix)) {
            app.locks()
                    .run(
                            LockOptions.key("k"),
                            lock -> assertThat(redis.keys("lock:k")).hasSize(1));
        }
    }

    @Test
    void aMockedClientIsRefusedWithTheFix() {
        assertThat(App.refusal(App.bean(RedissonClient.class, mock(RedissonClient.class))))
                .contains("RedissonClient bean", "distlock.enabled");
    }

    private RedissonClient client() {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + redis.address());
        RedissonClient client = Redisson.create(config);
        closing(() -> client.shutdown(0, 2, SECONDS));
        return client;
    }
}
