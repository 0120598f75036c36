package io.github.distlock.internal.method.composed;

import static java.lang.annotation.RetentionPolicy.RUNTIME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.AspectOrder;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.method.AnnotationAdvisor;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.lang.annotation.Retention;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.autoproxy.DefaultAdvisorAutoProxyCreator;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.AliasFor;
import org.springframework.core.annotation.Order;
import reactor.core.publisher.Mono;

/** A team's own annotations, and its own aspects among ours. */
class ComposedAnnotationIT extends OnRedis {

    @Retention(RUNTIME)
    @DistributedLock(key = "", waitTime = "0s")
    @interface Guarded {
        @AliasFor(annotation = DistributedLock.class, attribute = "key")
        String value();
    }

    @Retention(RUNTIME)
    @Guarded("'account:' + #account")
    @Idempotent(name = "pay", key = "")
    @interface Payment {
        @AliasFor(annotation = Idempotent.class, attribute = "key")
        String once();
    }

    @Retention(RUNTIME)
    @Payment(once = "#id")
    @interface CardPayment {}

    @Retention(RUNTIME)
    @CardPayment
    @interface TooDeep {}

    @Retention(RUNTIME)
    @AtomicLua(source = "return redis.call('INCR', KEYS[1])")
    @interface Counted {
        @AliasFor(annotation = AtomicLua.class)
        String[] keys();
    }

    @LuaScripts
    interface Counters {
        @Counted(keys = "#name")
        long count(String name);
    }

    static class Bank {
        @Guarded("'k:' + #id")
        List<String> guarded(int id) {
            return LockContext.current().keys();
        }

        @CardPayment
        String pay(String id, String account) {
            return LockContext.current().keys() + " " + UUID.randomUUID();
        }

        @Counted(keys = "'visits'")
        long visit() {
            throw new UnsupportedOperationException();
        }

        @Guarded("'later'")
        Mono<List<String>> later() {
            return Mono.deferContextual(
                    context -> Mono.just(context.get(LockHandle.class).keys()));
        }
    }

    @Test
    void eachOfTheThreeAppliesWithTheAttributesThatItIsGiven() {
        App app = app(Bank.class, (App.Setup) context ->
                AutoConfigurationPackages.register(context, getClass().getPackageName()));
        Bank bank = app.get(Bank.class);
        assertThat(bank.guarded(1)).containsExactly("k:1");
        assertThat(bank.pay("a", "7"))
                .startsWith("[account:7]")
                .isEqualTo(bank.pay("a", "7"))
                .isNotEqualTo(bank.pay("b", "7"));
        assertThat(List.of(bank.visit(), app.get(Counters.class).count("visits")))
                .containsExactly(1L, 2L);
        assertThat(bank.later().block()).containsExactly("later");
        app.locks().acquire(LockOptions.key("k:1"));
        assertThatThrownBy(() -> bank.guarded(1)).hasMessageContaining("stayed busy for 0ms");
    }

    /** Or every application would start seconds later. */
    @Test
    void proxiesHaveOurAdvisorsAndNoneOfTheAspects() {
        assertThat(((Advised) app(Bank.class).get(Bank.class)).getAdvisors())
                .noneMatch(advisor -> advisor.getAdvice() instanceof AbstractAspectJAdvice)
                .filteredOn(AnnotationAdvisor.class::isInstance)
                .hasSize(4);
    }

    @Test
    void aSecondProxyCreatorDoesNotApplyThemAgain() {
        DefaultAdvisorAutoProxyCreator second = new DefaultAdvisorAutoProxyCreator();
        second.setProxyTargetClass(true);
        Bank bank = app(Bank.class, App.bean(DefaultAdvisorAutoProxyCreator.class, second))
                .get(Bank.class);
        assertThat(bank.pay("a", "7")).isEqualTo(bank.pay("a", "7"));
    }

    static class Twice {
        @Guarded("'a'")
        @DistributedLock(key = "'b'")
        void run() {}
    }

    static class Unseen {
        @TooDeep
        void run(String id, String account) {}
    }

    @Guarded("'a'")
    static class Whole {}

    static class Misspelt {
        @Guarded("#nobody")
        void run() {}
    }

    @Test
    void aUseThatWouldLockLessThanItSaysStopsStartUp() {
        assertThat(App.refusal(redis, Twice.class)).contains("Twice.run", "2 times");
        assertThat(App.refusal(redis, Unseen.class)).contains("Unseen.run", "more than 3 composed");
        assertThat(App.refusal(redis, Whole.class)).contains("Whole", "Put it on the methods");
        assertThat(App.refusal(redis, Misspelt.class)).contains("Misspelt.run", "#nobody");
    }

    static class Probe {
        final List<Boolean> locked = new ArrayList<>();

        @Around("execution(* *..Bank.pay(..))")
        Object note(ProceedingJoinPoint call) throws Throwable {
            locked.add(LockContext.find().isPresent());
            return call.proceed();
        }
    }

    @Aspect
    @Order(AspectOrder.IDEMPOTENT - 1)
    static class Outside extends Probe {}

    @Aspect
    @Order(AspectOrder.LOCK - 1)
    static class Between extends Probe {}

    @Aspect
    @Order(AspectOrder.LOCK + 1)
    static class Inside extends Probe {}

    @Test
    void theConstantsPlaceAnAspectBeforeBetweenAndInsideOurs() {
        App app = app(Inside.class, Between.class, Outside.class, Bank.class);
        app.get(Bank.class).pay("a", "7");
        app.get(Bank.class).pay("a", "7");
        assertThat(app.get(Outside.class).locked).containsExactly(false, false);
        assertThat(app.get(Between.class).locked).containsExactly(false);
        assertThat(app.get(Inside.class).locked).containsExactly(true);
    }
}
