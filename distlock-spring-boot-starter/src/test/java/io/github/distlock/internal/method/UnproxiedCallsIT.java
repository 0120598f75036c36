package io.github.distlock.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;

/** Wherever Spring would call an annotated method with no proxy in the way, the bean is refused before that method has run. */
class UnproxiedCallsIT extends OnRedis {
    private static final AtomicInteger UNLOCKED_RUNS = new AtomicInteger();

    static Stream<Class<?>> refused() {
        return Stream.of(UnproxiedCallsIT.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Refused.class));
    }

    @AfterEach
    void nothingHasRunUnlocked() {
        assertThat(UNLOCKED_RUNS.getAndSet(0)).isZero();
    }

    @ParameterizedTest
    @MethodSource("refused")
    void stopsStartUp(Class<?> bean) {
        assertThat(App.refusal(redis, bean))
                .contains(bean.getAnnotation(Refused.class).value());
    }

    @Test
    void aBeanWhoseClassShowsOnlyWhenItIsMadeIsRefusedThen() {
        App app = app(Hidden.class);
        Stream.of("product", "late")
                .forEach(name -> assertThatThrownBy(() -> app.context().getBean(name))
                        .hasStackTraceContaining("Final.run: a proxy cannot intercept a final method"));
    }

    @Test
    void aParentContextsBeanWithNoProxyStopsStartUp() {
        AnnotationConfigApplicationContext parent = closing(new AnnotationConfigApplicationContext(Work.class));
        assertThat(App.refusal(redis, (App.Setup) context -> context.setParent(parent)))
                .contains("Work.run: the bean has no proxy");
    }

    @Test
    void aChildContextsBeanIsLockedOrStopsThatContext() {
        App parent = app();
        assertThatThrownBy(() -> child(parent, Work.class)).hasMessageContaining("Work.run: the bean has no proxy");
        child(parent, Proxies.class, Work.class).getBean(Work.class).run();
    }

    @Test
    void aSecondBeanOfOneClassNeedsAProxyOfItsOwn() {
        App.Setup bare = context -> context.getBeanFactory().registerSingleton("bare", new Work());
        assertThat(App.refusal(redis, Work.class, bare)).contains("Work.run: the bean has no proxy");
    }

    @Test
    void theBeansNextDoorStartAndLock() {
        App app = app(Scoped.class, NextDoor.class, Starter.class);
        app.get(Scoped.class).run();
        app(Prototype.class).get(Prototype.class).close();
        app.context().getBean("closeable", Closeable.class).close();
    }

    @Test
    void nothingIsRefusedWhileDistlockIsOff() {
        app(AtStart.class, "distlock.enabled=false");
        assertThat(UNLOCKED_RUNS.getAndSet(0)).isOne();
    }

    private AnnotationConfigApplicationContext child(App parent, Class<?>... beans) {
        AnnotationConfigApplicationContext child = closing(new AnnotationConfigApplicationContext());
        child.setParent(parent.context());
        child.register(beans);
        child.refresh();
        return child;
    }

    private static void work() {
        UNLOCKED_RUNS.addAndGet(LockContext.find().isPresent() ? 0 : 1);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Refused {
        String[] value();
    }

    @EnableAspectJAutoProxy(proxyTargetClass = true)
    static class Proxies {}

    static class Work {
        @DistributedLock(key = "'k'")
        public void run() {
            work();
        }
    }

    @Refused({"AtStart.load: Spring calls a @PostConstruct method", "another bean"})
    static class AtStart {
        @PostConstruct
        @DistributedLock(key = "'k'")
        public void load() {
            work();
        }
    }

    @Refused("load calls it through 'this'")
    static class CalledAtStart extends Work {
        @PostConstruct
        void load() {
            run();
        }
    }

    @Refused("Spring calls a @Autowired method")
    static class Injected {
        @Autowired
        @Idempotent(name = "n", key = "'k'")
        public void use(ApplicationContext context) {
            work();
        }
    }

    @Refused("Spring calls a @PreDestroy method")
    static class AtEnd {
        @PreDestroy
        @DistributedLock(key = "'k'")
        public void save() {
            work();
        }
    }

    @Refused("afterPropertiesSet: Spring calls an init or destroy method")
    static class Initializing implements InitializingBean {
        @Override
        @DistributedLock(key = "'k'")
        public void afterPropertiesSet() {
            work();
        }
    }

    @Refused("Work.run: Spring calls an init or destroy method")
    static class InitMethod {
        @Bean(initMethod = "run")
        Object work() {
            return new Work();
        }
    }

    static class Closeable {
        @DistributedLock(key = "'k'")
        public void close() {
            work();
        }
    }

    @Refused("Closeable.close: Spring calls an init or destroy method")
    static class InferredDestroyMethod {
        @Bean
        Closeable closeable() {
            return new Closeable();
        }
    }

    @Scope("prototype")
    static class Prototype implements AutoCloseable {
        @Override
        @DistributedLock(key = "'k'")
        public void close() {
            work();
        }
    }

    static class NextDoor {
        @Bean(destroyMethod = "")
        Closeable closeable() {
            return new Closeable();
        }
    }

    static class Starter {
        @Autowired
        Closeable other;

        @PostConstruct
        void load() {
            other.close();
        }
    }

    @DistributedLock(key = "'k'")
    @interface Unretained {}

    @Retention(RetentionPolicy.RUNTIME)
    @Unretained
    @interface AroundUnretained {}

    @Refused({"$Unretained on ", "$Forgotten.run is not kept at run time", "@Retention(RetentionPolicy.RUNTIME)"})
    static class Forgotten {
        @Unretained
        public void run() {}
    }

    @Refused({"$Unretained on ", "$Forgotten.run is not kept at run time"})
    static class InheritsForgotten extends Forgotten {}

    @Refused({"$Unretained on ", "$ForgottenInside.run is not kept at run time"})
    static class ForgottenInside {
        @AroundUnretained
        public void run() {}
    }

    static class Final implements Runnable {
        @Override
        @DistributedLock(key = "'k'")
        public final void run() {
            work();
        }
    }

    static class Hidden {
        @Bean
        FactoryBean<Runnable> product() {
            return new FactoryBean<>() {
                @Override
                public Runnable getObject() {
                    return new Final();
                }

                @Override
                public Class<?> getObjectType() {
                    return Runnable.class;
                }
            };
        }

        @Bean
        @Lazy
        Runnable late() {
            return new Final();
        }
    }

    @Refused("Final.run: a proxy cannot intercept a final method")
    static class UsesProductAtStart extends Hidden {
        @Bean
        String user(ApplicationContext context) {
            context.getBean("product", Runnable.class).run();
            return "";
        }
    }

    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Scoped extends Work {}
}
