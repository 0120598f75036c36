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
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.EventObject;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Lazy;

/** A call through {@code this} stops start-up, unless the caller surely has all that the callee's annotation asks for. */
@SuppressWarnings({"AnonymousToLambda", "AssignmentExpression", "UnusedVariable"})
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
    void aBeanThatGivesItselfAwayToBeCalledStopsStartUp() {
        assertThat(App.refusal(redis, Registered.class)).contains("register hands 'this' to Map.put");
        assertThat(App.refusal(redis, Submitted.class)).contains("submit hands 'this' to Executor.execute");
        assertThat(app(ShowsItself.class).get(ShowsItself.class).apply("k")).containsExactly("k");
    }

    @Test
    void aBeanMayGiveItselfToAClassThatCanBeSeenNotToCallTheMethod() {
        assertThat(app(Audited.class).get(Audited.class).deposit(7, null)).containsExactly("account:7");
        assertThat(App.refusal(redis, Visited.class)).contains("accept hands 'this' to SelfCallsIT$Visitor.visit");
        assertThat(App.refusal(redis, Leaf.class)).contains("hands 'this' to SelfCallsIT$Auditor.<init>");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @SuppressWarnings("unchecked")
    void whatIsComposedOfAFunctionalBeanLocks(boolean subclass) {
        Function<String, List<String>> handler =
                app(Handler.class, "spring.aop.proxy-target-class=" + subclass).get(Function.class);

        assertThat(handler.andThen(List::size).apply("k")).isOne();
        assertThat(handler.compose(String::strip).apply(" k ")).containsExactly("k");
    }

    @Test
    void aCallerWithTheSameLockStartsAndHoldsIt() {
        Covered bank = app(Covered.class).get(Covered.class);
        assertThat(List.of(bank.twice("note", 7), bank.order(new Order(7L)), bank.always(7, true)))
                .containsOnly(List.of("account:7"));
        assertThat(bank.transfer(7, 8)).containsExactly("account:7", "account:8");
        assertThat(app(Payer.class).get(Payer.class).settle(new Payment())).containsExactly("account:0");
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

    @Test
    void anOverrideWithTheSameLockCoversTheCallsOfTheMethodThatItOverrides() {
        assertThat(app(CoversSuper.class).get(CoversSuper.class).call(7)).containsExactly("account:7");
        assertThat(app(ReplacesSuper.class).get(ReplacesSuper.class).call(7)).isEmpty();
    }

    @Test
    void aFunctionalBeanStartsAndLocks() {
        assertThat(app(Handler.class).get(Handler.class).apply("k")).containsExactly("k");
    }

    @Test
    void aBeanThatFetchesItsOwnProxyStartsAndLocks() {
        FetchesProxy bank = app(FetchesProxy.class, (App.Setup) context -> context.setAllowCircularReferences(true))
                .get(FetchesProxy.class);
        assertThat(List.of(bank.early(), bank.late())).containsOnly(List.of("account:1"));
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

    static class Calling extends Bank {
        public List<String> call(long id) {
            return deposit(id, null);
        }
    }

    static class CoversSuper extends Calling {
        @Override
        @DistributedLock(key = "'account:' + #id")
        public List<String> call(long id) {
            return super.call(id);
        }
    }

    static class ReplacesSuper extends Calling {
        @Override
        public List<String> call(long id) {
            return List.of();
        }
    }

    static class Handler implements Function<String, List<String>> {
        @Override
        @DistributedLock(key = "#key")
        public List<String> apply(String key) {
            return LockContext.current().keys();
        }
    }

    static class Registered extends Handler {
        void register(Map<String, Handler> handlers) {
            handlers.put("card", this);
        }
    }

    static class Submitted implements Runnable {
        @Override
        @DistributedLock(key = "'k'")
        public void run() {}

        void submit(Executor pool) {
            pool.execute(this);
        }
    }

    static class ShowsItself extends Handler implements Runnable {
        @Override
        public void run() {}

        Object show(Executor pool) {
            pool.execute(this);
            return new EventObject(this);
        }
    }

    static class Audited extends Bank {
        double audit() {
            return new Auditor(this).ratio();
        }
    }

    record Auditor(Audited bank) {
        double ratio() {
            return bank.ratio;
        }
    }

    static class Leaf extends Audited {}

    static class Visited extends Bank {
        void accept(Visitor visitor) {
            visitor.visit(this);
        }
    }

    interface Visitor {
        void visit(Visited bank);
    }

    @Caller("Clerk.work")
    static class InAnotherClass extends Bank {
        void call() {
            Office.hire(this).work();
        }
    }

    interface Office {
        static Clerk hire(InAnotherClass bank) {
            return new Clerk(bank);
        }
    }

    record Clerk(InAnotherClass bank) {
        void work() {
            bank.deposit(1, null);
        }
    }

    @Lazy
    static class FetchesProxy extends Bank {
        @Autowired
        ApplicationContext context;

        Bank atStart;
        Bank atUse;

        @PostConstruct
        void fetch() {
            atStart = context.getBean(FetchesProxy.class);
        }

        public List<String> early() {
            return atStart.deposit(1, null);
        }

        public List<String> late() {
            return (atUse != null ? atUse : (atUse = context.getBean(FetchesProxy.class))).deposit(1, null);
        }
    }

    @Caller("call")
    static class SuperWithAnotherArgument extends Calling {
        @Override
        @DistributedLock(key = "'account:' + #id")
        public List<String> call(long id) {
            return super.call(id + 1);
        }
    }

    @Caller("call")
    static class AroundTheOverride extends Overriding {
        @Override
        @DistributedLock(key = "'account:' + #id")
        public List<String> deposit(long id, Object note) {
            return super.deposit(id, note);
        }

        void call() {
            super.deposit(1, null);
        }
    }

    @Caller("InInnerConstructor.Job.<init>")
    static class InInnerConstructor extends Bank {
        class Job {
            Job() {
                deposit(1, null);
            }
        }

        Object call() {
            return new Job();
        }
    }

    @Caller("call")
    static class SometimesReassigned extends Bank {
        void call(Bank proxy) {
            Bank bank = this;
            if (proxy != null) {
                bank = proxy;
            }
            bank.deposit(1, null);
        }
    }

    @Caller("call")
    static class InStaticField extends Bank {
        static Bank instance;

        static void call() {
            instance.deposit(1, null);
        }

        @PostConstruct
        @SuppressWarnings("StaticAssignmentOfThis")
        void publish() {
            instance = this;
        }
    }

    @Caller("help")
    static class PassedToHelper extends Bank {
        private static void help(long id, Bank bank) {
            bank.deposit(id, null);
        }

        void call() {
            help(1, self());
        }

        Bank self() {
            return this;
        }
    }

    @Caller("lambda$call$0")
    static class Captured extends Bank {
        final Bank field = this;

        Runnable call() {
            Bank self = field;
            return () -> self.deposit(1, null);
        }
    }

    static class Payment {
        long account;
        String state;

        public long getAccount() {
            return account;
        }

        void setAccount(long account) {
            this.account = account;
        }
    }

    static class Payer {
        @DistributedLock(key = "'account:' + #payment.account")
        public List<String> pay(Payment payment) {
            return LockContext.current().keys();
        }

        @DistributedLock(key = "'account:' + #payment.account")
        public List<String> settle(Payment payment) {
            payment.state = "settled";
            return pay(payment);
        }
    }

    @Caller("call")
    static class PropertyThatIsSet extends Payer {
        @DistributedLock(key = "'account:' + #payment.account")
        public void call(Payment payment) {
            payment.setAccount(9);
            pay(payment);
        }
    }

    @Caller("call")
    static class FieldThatIsWritten extends Payer {
        @DistributedLock(key = "'account:' + #payment.account")
        public void call(Payment payment) {
            payment.account++;
            pay(payment);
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
