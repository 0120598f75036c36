package io.github.distlock.internal.lua.advised;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.annotation.Observed;
import io.micrometer.observation.aop.ObservedAspect;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.Min;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.AuthenticationCredentialsNotFoundException;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;

/** Other advice runs around a script, on a bean's method and on an interface's alike. */
class ScriptAdviceIT extends OnRedis {
    private static final String DEDUCT = "return redis.call('DECRBY', KEYS[1], ARGV[1])";
    private static final String COUNT = "return redis.call('INCR', KEYS[1])";

    private final List<String> observed = new ArrayList<>();
    private App app;

    @BeforeEach
    void start() {
        observed.clear();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(context -> observed.add(context.getName()));
        app = app(
                (App.Setup) context ->
                        AutoConfigurationPackages.register(context, getClass().getPackageName()),
                Database.class,
                Advice.class,
                Validation.class,
                OnBean.class,
                (App.Setup) context -> context.addBeanFactoryPostProcessor(
                        // After distlock's own aspects, as Boot's auto-configuration defines it.
                        beans -> beans.registerSingleton("observed", new ObservedAspect(observations))));
    }

    @ParameterizedTest
    @ValueSource(classes = {OnBean.class, OnInterface.class})
    void validationRefusesBeforeTheScriptRuns(Class<? extends Scripts> type) {
        assertThatThrownBy(() -> app.get(type).deduct(-100)).isInstanceOf(ConstraintViolationException.class);
        assertThat(app.get(type).deduct(2)).isEqualTo(-2);
    }

    @ParameterizedTest
    @ValueSource(classes = {OnBean.class, OnInterface.class})
    void anObservationIsMade(Class<? extends Scripts> type) {
        assertThat(app.get(type).observed()).isOne();
        assertThat(observed).containsExactly("counted");
    }

    @ParameterizedTest
    @ValueSource(classes = {OnBean.class, OnInterface.class})
    void securityAndTransactionsRefuseBeforeTheScriptRuns(Class<? extends Scripts> type) {
        assertThatThrownBy(app.get(type)::secured).isInstanceOf(AuthenticationCredentialsNotFoundException.class);
        assertThatThrownBy(app.get(type)::transactional).isInstanceOf(IllegalTransactionStateException.class);
        assertThat(redis.keys("n")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(classes = {OnBean.class, OnInterface.class})
    void aCacheAnswersTheSecondCall(Class<? extends Scripts> type) {
        assertThat(app.get(type).cached()).isEqualTo(app.get(type).cached()).isOne();
    }

    @Test
    void aDefaultMethodsCallsAreAdvisedToo() {
        assertThatThrownBy(() -> app.get(OnInterface.class).giveBack(1))
                .isInstanceOf(ConstraintViolationException.class);
        assertThat(redis.keys("n")).isEmpty();
    }

    @Test
    void anInterfacesMethodCanBeLockedAndIdempotent() {
        OnInterface scripts = app.get(OnInterface.class);
        assertThat(scripts.isLocked()).isTrue();
        assertThat(scripts.once("id")).isEqualTo(scripts.once("id")).isOne();
    }

    @Test
    void aChildContextsBeanIsValidatedToo() {
        AnnotationConfigApplicationContext child = new AnnotationConfigApplicationContext();
        child.setParent(app.context());
        child.register(Validation.class, OnBean.class);
        closing(child).refresh();
        assertThatThrownBy(() -> child.getBean(OnBean.class).deduct(-100))
                .isInstanceOf(ConstraintViolationException.class);
        assertThat(child.getBean(OnBean.class).deduct(1)).isEqualTo(-1);
    }

    interface Scripts {
        long deduct(@Min(1) int quantity);

        long observed();

        long secured();

        long transactional();

        long cached();
    }

    @Validated
    static class OnBean implements Scripts {
        @Override
        @AtomicLua(source = DEDUCT, keys = "'n'", args = "#quantity")
        public long deduct(int quantity) {
            throw new UnsupportedOperationException();
        }

        @Override
        @Observed(name = "counted")
        @AtomicLua(source = COUNT, keys = "'n'")
        public long observed() {
            throw new UnsupportedOperationException();
        }

        @Override
        @PreAuthorize("hasRole('ADMIN')")
        @AtomicLua(source = COUNT, keys = "'n'")
        public long secured() {
            throw new UnsupportedOperationException();
        }

        @Override
        @Transactional(propagation = Propagation.MANDATORY)
        @AtomicLua(source = COUNT, keys = "'n'")
        public long transactional() {
            throw new UnsupportedOperationException();
        }

        @Override
        @Cacheable("counts")
        @AtomicLua(source = COUNT, keys = "'n'")
        public long cached() {
            throw new UnsupportedOperationException();
        }
    }

    @LuaScripts
    @Validated
    interface OnInterface extends Scripts {
        @Override
        @AtomicLua(source = DEDUCT, keys = "'n'", args = "#quantity")
        long deduct(int quantity);

        @Override
        @Observed(name = "counted")
        @AtomicLua(source = COUNT, keys = "'n'")
        long observed();

        @Override
        @PreAuthorize("hasRole('ADMIN')")
        @AtomicLua(source = COUNT, keys = "'n'")
        long secured();

        @Override
        @Transactional(propagation = Propagation.MANDATORY)
        @AtomicLua(source = COUNT, keys = "'n'")
        long transactional();

        @Override
        @Cacheable("counts")
        @AtomicLua(source = COUNT, keys = "'n'")
        long cached();

        @DistributedLock(key = "'k'")
        @AtomicLua(source = "return redis.call('EXISTS', KEYS[1])", keys = "'lock:k'")
        boolean isLocked();

        @Idempotent(name = "once", key = "#id")
        @AtomicLua(source = COUNT, keys = "'n'")
        long once(String id);

        default long giveBack(int quantity) {
            return deduct(-quantity);
        }
    }

    @EnableCaching(proxyTargetClass = true)
    @EnableMethodSecurity(proxyTargetClass = true)
    static class Advice {
        @Bean
        CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }
    }

    @EnableAspectJAutoProxy(proxyTargetClass = true)
    static class Validation {
        private Validation() {}

        @Bean
        static MethodValidationPostProcessor validation() {
            return new MethodValidationPostProcessor();
        }
    }
}
