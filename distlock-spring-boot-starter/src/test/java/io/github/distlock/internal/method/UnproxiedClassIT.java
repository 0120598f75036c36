package io.github.distlock.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.ListFactoryBean;
import org.springframework.context.annotation.Bean;

/** Classes of which Spring can make no subclass. */
class UnproxiedClassIT extends OnRedis {
    static Stream<Arguments> classes() {
        return Stream.of(
                arguments(Final.class, "@DistributedLock", "Remove 'final'"),
                arguments(FinalWithInterface.class, "@DistributedLock", "Remove 'final'"),
                arguments(Recorded.class, "@AtomicLua", "Make it a class"),
                arguments(Sealed.class, "@Idempotent", "Remove 'sealed'"),
                arguments(Hidden.class, "@DistributedLock", "a constructor that is not private"));
    }

    @ParameterizedTest
    @MethodSource("classes")
    void stopsStartUpWithTheClassAndTheFix(Class<?> bean, String annotation, String fix) {
        assertThat(App.refusal(redis, bean)).contains(annotation + " on " + bean.getName() + ".run", fix);
    }

    @Test
    void alsoWhereItIsDeclaredByAnInterfaceOrDistlockIsOff() {
        App.Setup declared = App.bean(Runnable.class, new FinalWithInterface());
        assertThat(App.refusal(redis, declared)).contains(FinalWithInterface.class.getName(), "Remove 'final'");
        assertThat(App.refusal(Final.class, "distlock.enabled=false")).contains("Remove 'final'");
    }

    @Test
    void aFinalClassBehindAProxyOfItsInterfaceIsLocked() {
        Runnable bean = app(FinalWithInterface.class, "spring.aop.proxy-target-class=false")
                .get(Runnable.class);
        assertThatCode(bean::run).doesNotThrowAnyException();
    }

    @Test
    void theCheckMakesNoBeanBeforeItsTime() {
        assertThat(app(Configured.class, WithAFactory.class, "shop.name=corner").get(Configured.class).name)
                .isEqualTo("corner");
    }

    static class Configured {
        @Value("${shop.name}")
        String name;
    }

    static class WithAFactory {
        @Bean
        static FactoryBean<?> ofUnknownType(Configured dependency) {
            ListFactoryBean factory = new ListFactoryBean();
            factory.setSourceList(List.of(dependency));
            return factory;
        }
    }

    static final class Final {
        @DistributedLock(key = "'k'")
        public void run() {}
    }

    static final class FinalWithInterface implements Runnable {
        @Override
        @DistributedLock(key = "'k'")
        public void run() {
            assertThat(LockContext.find()).isPresent();
        }
    }

    record Recorded() {
        @AtomicLua(source = "return 1")
        public void run() {}
    }

    static sealed class Sealed {
        @Idempotent(name = "run", key = "'k'")
        public void run() {}
    }

    static final class Permitted extends Sealed {}

    static class Hidden {
        private Hidden() {}

        @DistributedLock(key = "'k'")
        public void run() {}
    }
}
