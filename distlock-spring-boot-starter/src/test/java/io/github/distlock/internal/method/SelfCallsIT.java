package io.github.distlock.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;

/** A call through {@code this} stops start-up, unless the caller surely has all that the callee's annotation asks for. */
@SuppressWarnings({"AnonymousToLambda", "UnusedVariable"})
class SelfCallsIT extends OnRedis {
    static Stream<Class<?>> refused() {
        return Stream.of(SelfCallsIT.class.getDeclaredClasses()).filter(type -> type.isAnnotationPresent(Caller.class));
    }

    @ParameterizedTest
    @MethodSource("refused")
    void stopsStartUpAndNamesTheCaller(Class<?> bean) {
        assertThat(App.refusal(redis, bean))
                .contains(bean.getName(), bean.getAnnotation(Caller.class).value() + " calls it through 'this'");
    }

    @Test
    void aCallerWithTheSameLockStartsAndHoldsIt() {
        Covered bank = app(Covered.class).get(Covered.class);
        assertThat(List.of(bank.twice("note", 7), bank.order(new Order(7L)), bank.always(7, true)))
                .containsOnly(List.of("account:7"));
        assertThat(bank.transfer(7, 8)).containsExactly("account:7", "account:8");
        assertThat(bank.pay("a")).isEqualTo(bank.pay("a", 1));
    }

    @Test
    void aCallThroughTheBeansOwnProxyStartsAndLocks() {
        assertThat(app(ThroughProxy.class).get(ThroughProxy.class).busyStack(0, 1))
                .containsExactly("account:0");
    }

    @Test
    void anOverrideMayCallTheMethodThatItOverrides() {
        assertThat(app(Overriding.class).get(Overriding.class).deposit(7, null)).containsExactly("account:7");
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Caller {
        String value();
    }

    record Order(Long account) {}

    static class Bank {
        long[] numbers = {0, 2};
        double ratio;

        @DistributedLock(key = "'account:' + #id")
        public List<String> deposit(long id, Object note) {
            return LockContext.current().keys();
        }
    }

    static class Covered extends Bank {
        @DistributedLock(key = "'account:'+#account", waitTime = "1s", type = LockType.WRITE)
        public List<String> twice(String note, long account) {
            deposit(account, note.isEmpty() ? null : note);
            return balance(account);
        }

        @DistributedLock(key = "'account:' + #p0", type = LockType.READ)
        public List<String> balance(Long id) {
            return LockContext.current().keys();
        }

        @DistributedLock(key = "'account:' + #order.account")
        public List<String> order(Order order) {
            return deposit(order.account(), order);
        }

        @DistributedLock(key = "{'account:' + #from, 'account:' + #to}")
        public List<String> transfer(long from, long to) {
            deposit(from, null);
            return super.deposit(to, null);
        }

        @DistributedLock(key = "'account:' + #id")
        public List<String> always(long id, boolean again) {
            return again ? always(id, false) : deposit(id, null);
        }

        @Idempotent(name = "pay", key = "#id", fingerprint = "#id")
        public double pay(String id) {
            return pay(id, 1);
        }

        @Idempotent(name = "pay", key = "#request", fingerprint = "#request")
        public double pay(String request, int times) {
            return ++ratio;
        }
    }

    static class ThroughProxy extends Bank {
        @Autowired
        @Lazy
        ThroughProxy proxy;

        public List<String> busyStack(int i, float f) {
            deposit("an overload");
            new Runnable() {
                @Override
                public void run() {
                    proxy.deposit(1, ThroughProxy.this);
                }
            }.run();
            return proxy.deposit((long) (numbers[i]++ * ratio * f) << (i > 0 ? -i : 2), this);
        }

        public void deposit(String other) {}
    }

    static class Overriding extends Bank {
        @Override
        @DistributedLock(key = "'account:' + #id")
        public List<String> deposit(long id, Object note) {
            return super.deposit(Math.abs(id), note);
        }
    }

    @Caller("call")
    static class Plain extends Bank {
        void call() {
            deposit(1, null);
        }
    }

    @Caller("call")
    static class BusyStack extends Bank {
        void call(int i, float f, String text) {
            deposit(
                    (long) (numbers[i]++ * ratio + f / (byte) i) << (i > 0 ? -i : text.length())
                            ^ (numbers[0] < numbers[1] ? ~i : (short) f % 3L),
                    new Object[] {this, ratio += 2, text + i, new int[2][i]});
        }
    }

    @Caller("call")
    static class UnderAnotherName extends Bank {
        void call(Bank proxy) {
            Bank self = proxy == null ? this : proxy;
            self.deposit(1, null);
        }
    }

    @Caller("<init>")
    static class InConstructor extends Bank {
        InConstructor() {
            super.deposit(1, null);
        }
    }

    @Caller("call")
    static class ByReference extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id, List<BiConsumer<Long, Object>> later) {
            later.add(this::deposit);
        }
    }

    @Caller("lambda$call$0")
    static class InLambda extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id, Executor pool) {
            pool.execute(() -> deposit(id, null));
        }
    }

    @Caller("InInnerClass.1.1.run")
    static class InInnerClass extends Bank {
        Object call() {
            return new Object() {
                final Runnable task = new Runnable() {
                    @Override
                    public void run() {
                        deposit(1, null);
                    }
                };
            };
        }
    }

    @Caller("call")
    static class AnotherArgument extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id, long other) {
            deposit(other, null);
        }
    }

    @Caller("call")
    static class EitherArgument extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id, long other) {
            deposit(other > 0 ? other : id, null);
        }
    }

    @Caller("call")
    static class ComputedArgument extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id) {
            deposit(id + 1, null);
        }
    }

    @Caller("call")
    static class ArgumentThatChangesLater extends Bank {
        @DistributedLock(key = "'account:' + #id")
        public void call(long id) {
            for (; id < 9; id++) {
                deposit(id, null);
            }
        }
    }

    @Caller("walk")
    static class Recursion {
        @DistributedLock(key = "#path")
        public void walk(String path) {
            if (!path.isEmpty()) {
                walk(path.substring(1));
            }
        }
    }

    @Caller("call")
    static class AnotherKey extends Bank {
        @DistributedLock(key = "'user:' + #id")
        public void call(long id) {
            deposit(id, null);
        }
    }

    @Caller("call")
    static class OnlyReading extends Bank {
        @DistributedLock(key = "'account:' + #id", type = LockType.READ)
        public void call(long id) {
            deposit(id, null);
        }
    }

    @Caller("call")
    static class OnlySometimes extends Bank {
        @DistributedLock(key = "'account:' + #id", condition = "#id > 0")
        public void call(long id) {
            deposit(id, null);
        }
    }

    @Caller("call")
    static class EndsSooner {
        @DistributedLock(key = "'k'")
        public void call() {
            later();
        }

        @DistributedLock(key = "'k'")
        public CompletableFuture<String> later() {
            return completedFuture("");
        }
    }

    @Caller("call")
    static class OnlyLocked {
        @DistributedLock(key = "#id")
        public void call(String id) {
            pay(id);
        }

        @Idempotent(name = "pay", key = "#id")
        public void pay(String id) {}
    }

    interface Stepping<T> {
        void step(T item);

        default void twice(T item) {
            step(item);
            step(item);
        }
    }

    @Caller("twice")
    static class FromDefaultMethod implements Stepping<String> {
        @Override
        @DistributedLock(key = "#item")
        public void step(String item) {}
    }

    abstract static class Template<T> {
        public void process(T item) {
            step(item);
        }

        public abstract void step(T item);
    }

    @Caller("process")
    static class ScriptFromGenericSuperclass extends Template<String> {
        @Override
        @AtomicLua(source = "return 1")
        public void step(String item) {}
    }
}
