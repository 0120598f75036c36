package io.github.distlock.internal.method;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Mono;

/** Where a method would run without its lock, the application starts, with a warning that names the method. */
class UnlockedWarningsIT extends OnRedis {
    @Test
    void warnsOfMethodsThatTheContainerCalls(CapturedOutput log) {
        app(Lifecycles.class);
        assertThat(log)
                .contains(
                        "Lifecycle.load: Spring calls a @PostConstruct method",
                        "Lifecycle.save: Spring calls a @PreDestroy method",
                        "Lifecycle.afterPropertiesSet: Spring calls an init or destroy method",
                        "Lifecycle.open: Spring calls",
                        "Lifecycle.shutdown: Spring calls",
                        "Move the work to an annotated method of another bean")
                .doesNotContain("Lifecycle.work");
    }

    @Test
    void warnsOfCallsFromGenericSupertypesInterfacesAndInnerClasses(CapturedOutput log) {
        app(Steps.class);
        assertThat(log)
                .contains(
                        "Steps.step: process calls it through 'this'",
                        "Steps.step: twice calls it through 'this'",
                        "Steps.1.run calls it through 'this'",
                        "Move the method to another bean")
                .doesNotContain("overload calls it", "Steps.2.run calls it");
    }

    @Test
    void aScriptThatAGenericSupertypeCallsStillStarts(CapturedOutput log) {
        app(ScriptSteps.class);
        assertThat(log).contains("ScriptSteps.step: process calls it through 'this'");
    }

    @Test
    void warnsOfResultsWhoseWorkComesLater(CapturedOutput log) {
        Results results = app(Results.class).get(Results.class);
        assertThat(log)
                .contains(
                        "Results.stream returns a Stream",
                        "Results.callable returns a Callable",
                        "Results.wrapped returns a Mono",
                        "Results.several returns a CompletableFuture",
                        "Finish the work in the method")
                .doesNotContain("Results.anything", "Results.followed");
        results.anything("text");
        assertThat(log).doesNotContain("Results.anything");
        results.anything(Mono.empty());
        assertThat(log).contains("Results.anything returns a Mono");
    }

    @Test
    void warnsOfBeansWhoseClassShowsOnlyWhenTheyAreMade(CapturedOutput log) {
        App app = app(Hidden.class);
        assertThat(log).contains("Product.run: a proxy cannot intercept a final method");
        app.context().getBean("late");
        assertThat(log).contains("Late.run: a proxy cannot intercept a final method");
    }

    @Test
    void warnsOfBeansInParentAndChildContextsThatHaveNoProxy(CapturedOutput log) {
        AnnotationConfigApplicationContext parent = closing(new AnnotationConfigApplicationContext(InParent.class));
        AnnotationConfigApplicationContext child = new AnnotationConfigApplicationContext();
        child.setParent(app((App.Setup) context -> context.setParent(parent)).context());
        child.register(InChild.class);
        closing(child).refresh();
        assertThat(log).contains("InParent.run: the bean has no proxy", "InChild.run: the bean has no proxy");
    }

    @Test
    void aScopedBeanGetsNoWarning(CapturedOutput log) {
        app(Scoped.class).get(Scoped.class).run();
        assertThat(log).doesNotContain("does not apply");
    }

    static class Lifecycles {
        @Bean(initMethod = "open")
        Lifecycle lifecycle() {
            return new Lifecycle();
        }
    }

    static class Lifecycle implements InitializingBean {
        @PostConstruct
        @DistributedLock(key = "'k'")
        public void load() {}

        @PreDestroy
        @DistributedLock(key = "'k'")
        public void save() {}

        @Override
        @DistributedLock(key = "'k'")
        public void afterPropertiesSet() {}

        @DistributedLock(key = "'k'")
        public void open() {}

        @DistributedLock(key = "'k'")
        public void shutdown() {}

        @DistributedLock(key = "'k'")
        public void work() {}
    }

    interface Stepping<T> {
        void step(T item);

        default void twice(T item) {
            step(item);
            step(item);
        }
    }

    abstract static class Template<T> {
        public void process(T item) {
            step(item);
        }

        public abstract void step(T item);
    }

    @SuppressWarnings("AnonymousToLambda")
    static class Steps extends Template<String> implements Stepping<String> {
        Steps proxy;

        @Override
        @DistributedLock(key = "#item")
        public void step(String item) {}

        public void step(Integer other) {}

        void overload() {
            step(1);
        }

        List<Runnable> later() {
            return List.of(
                    new Runnable() {
                        @Override
                        public void run() {
                            step("outer");
                        }
                    },
                    new Runnable() {
                        @Override
                        public void run() {
                            proxy.step("proxy");
                        }
                    });
        }
    }

    static class ScriptSteps extends Template<String> {
        @Override
        @AtomicLua(source = "return 1")
        public void step(String item) {}
    }

    static class Results {
        @DistributedLock(key = "'k'")
        public Stream<String> stream() {
            return Stream.empty();
        }

        @DistributedLock(key = "'k'")
        public Callable<String> callable() {
            return () -> "later";
        }

        @DistributedLock(key = "'k'")
        public ResponseEntity<Mono<String>> wrapped() {
            return ResponseEntity.ok(Mono.empty());
        }

        @DistributedLock(key = "'k'")
        public List<CompletableFuture<String>> several() {
            return List.of();
        }

        @DistributedLock(key = "'k'")
        public Mono<ResponseEntity<List<String>>> followed() {
            return Mono.empty();
        }

        @DistributedLock(key = "'k'")
        public Object anything(Object result) {
            return result;
        }
    }

    static class Hidden {
        @Bean
        FactoryBean<Runnable> product() {
            return new FactoryBean<>() {
                @Override
                public Runnable getObject() {
                    return new Product();
                }

                @Override
                public Class<?> getObjectType() {
                    return Runnable.class;
                }
            };
        }

        @Bean
        List<Runnable> user(@Qualifier("product") Runnable product) {
            return List.of(product);
        }

        @Bean
        @Lazy
        Runnable late() {
            return new Late();
        }
    }

    static class Product implements Runnable {
        @Override
        @DistributedLock(key = "'k'")
        public final void run() {}
    }

    static class Late implements Runnable {
        @Override
        @DistributedLock(key = "'k'")
        public final void run() {}
    }

    static class InParent {
        @DistributedLock(key = "'k'")
        public void run() {}
    }

    static class InChild {
        @DistributedLock(key = "'k'")
        public void run() {}
    }

    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Scoped {
        @DistributedLock(key = "'k'")
        public void run() {}
    }
}
