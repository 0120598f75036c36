package io.github.distlock.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockType;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import kotlin.coroutines.Continuation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"})
class StartupChecksIT extends OnRedis {
    static Stream<Arguments> refusals() {
        return Stream.of(StartupChecksIT.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Refused.class))
                .map(type -> arguments(type, type.getAnnotation(Refused.class).value()));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void stopsStartUpAndNamesTheMethodAndTheFix(Class<?> bean, String[] words) {
        assertThat(App.refusal(redis, bean)).contains(bean.getName() + ".run").contains(words);
    }

    @Test
    void refusesABeanThatGetsNoProxy() {
        assertThat(App.refusal(redis, Locked.class, "spring.aop.auto=false"))
                .contains("has no proxy", "spring.aop.auto");
    }

    @Test
    void refusesNamesInAClassCompiledWithoutParameters() throws Exception {
        Class<?> bean = compile("@DistributedLock(key = \"#id\") public void run(String id) {}");
        App.Setup loader = context -> context.setClassLoader(bean.getClassLoader());
        assertThat(App.refusal(redis, loader, bean)).contains("Plain.run", "-parameters", "#p0");
    }

    @Test
    void refusesPermitsOnRedLock() {
        List<String> nodes = Stream.generate(() -> relay().address()).limit(3).toList();
        assertThat(App.refusal(redis, Permits.class, "distlock.redlock.nodes=" + String.join(",", nodes)))
                .contains("Permits.run", "the redlock store does not support permits");
    }

    private static Class<?> compile(String member) throws Exception {
        Path folder = Processes.newFolder();
        Path source = Files.writeString(
                folder.resolve("Plain.java"), "import io.github.distlock.lock.*; public class Plain {" + member + "}");
        assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", source.toString()))
                .isZero();
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, StartupChecksIT.class.getClassLoader())
                .loadClass("Plain");
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Refused {
        String[] value();
    }

    interface Annotated {
        @DistributedLock(key = "'k'")
        void run();
    }

    @Refused({"a private method", "Make it a public"})
    static class PrivateMethod {
        @DistributedLock(key = "'k'")
        private void run() {}
    }

    @Refused({"a static method"})
    static class StaticMethod {
        @DistributedLock(key = "'k'")
        public static void run() {}
    }

    @Refused({"a final method"})
    static class FinalMethod {
        @DistributedLock(key = "'k'")
        public final void run() {}
    }

    @Refused({"only on an interface", "implementing method"})
    static class OnInterface implements Annotated {
        @Override
        public void run() {}
    }

    @Refused({"bare text", "\"'stock'\"", "\"#stock\""})
    static class BareText {
        @DistributedLock(key = "stock")
        public void run(String id) {}
    }

    @Refused({"\"'stock:all'\""})
    static class BareTextWithColon {
        @DistributedLock(key = "stock:all")
        public void run(String id) {}
    }

    @Refused({"template", "\"'order:' + #id\""})
    static class Template {
        @DistributedLock(key = "order:#{id}")
        public void run(String id) {}
    }

    @Refused({"#sku, which is not a parameter", "[id]"})
    static class UnknownVariable {
        @DistributedLock(key = "#sku")
        public void run(String id) {}
    }

    @Refused({"the bean 'keys'"})
    static class UnknownBean {
        @DistributedLock(key = "@keys.of(#id)")
        public void run(String id) {}
    }

    @Refused({"placeholder"})
    static class UnknownPlaceholder {
        @DistributedLock(key = "'${none}'")
        public void run(String id) {}
    }

    @Refused({"has no unit", "'3s'"})
    static class BareNumber {
        @DistributedLock(key = "'k'", waitTime = "3")
        public void run(String id) {}
    }

    @Refused({"leaseTime", "not a duration"})
    static class BadDuration {
        @DistributedLock(key = "'k'", leaseTime = "long")
        public void run(String id) {}
    }

    @Refused({"fallback 'other' was not found"})
    static class MissingFallback {
        @DistributedLock(key = "'k'", fallback = "other")
        public void run(String id) {}
    }

    @Refused({"SKIP has no value"})
    static class SkippedPrimitive {
        @DistributedLock(key = "'k'", onBusy = OnBusy.SKIP)
        public int run() {
            return 0;
        }
    }

    @Refused({"permits cannot be combined"})
    static class FairPermits {
        @DistributedLock(key = "'k'", permits = "2", type = LockType.FAIR)
        public void run(String id) {}
    }

    @Refused({"no store 'etcd'"})
    static class UnknownStore {
        @DistributedLock(key = "'k'", store = "etcd")
        public void run(String id) {}
    }

    @Refused({"distlock.zookeeper.connect-string"})
    static class UnconfiguredStore {
        @DistributedLock(key = "'k'", store = "zookeeper")
        public void run(String id) {}
    }

    @Refused({"cannot be followed"})
    static class UnknownEnd {
        @DistributedLock(key = "'k'")
        public Publisher<String> run() {
            return null;
        }
    }

    /** What Kotlin compiles a suspend function to. */
    @Refused({"needs org.jetbrains.kotlin:kotlin-reflect", "Add that dependency"})
    static class SuspendFunction {
        @DistributedLock(key = "'k'")
        public Object run(Continuation<String> rest) {
            return null;
        }
    }

    @Refused({"classpath:lua/none.lua"})
    static class MissingScript {
        @AtomicLua(script = "none")
        public void run(String id) {}
    }

    @Refused({"either script or source"})
    static class NoScript {
        @AtomicLua
        public void run(String id) {}
    }

    @Refused({"syntax error at line 2"})
    static class SyntaxError {
        @AtomicLua(source = "local a\nreturn +")
        public void run(String id) {}
    }

    @Refused({"cannot become java.lang.Thread"})
    static class UnknownResult {
        @AtomicLua(source = "return 1")
        public Thread run() {
            return null;
        }
    }

    @Refused({"other calls it through 'this'"})
    static class ScriptThroughThis {
        @AtomicLua(source = "return 1")
        public void run() {}

        void other() {
            run();
        }
    }

    @Refused({"asynchronous"})
    static class IdempotentFuture {
        @Idempotent(name = "n", key = "'k'")
        public CompletableFuture<String> run() {
            return null;
        }
    }

    @Refused({"ttl is too short"})
    static class IdempotentWithNoLife {
        @Idempotent(name = "n", key = "'k'", ttl = "0s")
        public void run(String id) {}
    }

    static class Permits {
        @DistributedLock(key = "'k'", store = "redlock", permits = "2")
        public void run() {}
    }
}
