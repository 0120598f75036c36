package io.github.distlock.internal.lock;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.OnBusy;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A {@link DistributedLock} annotation, read and checked once. */
public final class LockSpec {

    private final LockRequest request;
    private final ValueExpression key;
    private final @Nullable ValueExpression condition;
    private final ReturnKind returnKind;
    private final boolean skips;
    private final boolean returnsOptional;
    private final @Nullable Method fallback;
    private final DefaultLockTemplate locks;
    private final ThreadLocks onThread;

    public LockSpec(AnnotatedMethod method, DistributedLock lock, DefaultLockTemplate locks) {
        Class<?> returnType = method.returnType().toClass();
        this.locks = locks;
        this.key = method.expression("key", lock.key());
        this.condition = lock.condition().isBlank() ? null : method.expression("condition", lock.condition());
        this.returnKind = method.returnKind();
        this.skips = lock.onBusy() == OnBusy.SKIP;
        this.returnsOptional = returnType == Optional.class;
        this.fallback = lock.fallback().isBlank() ? null : fallback(method, method.text(lock.fallback()));
        if (skips && fallback != null) {
            throw new SetupException("onBusy = SKIP and fallback are both set", "Keep one of them");
        }
        if (skips && returnType.isPrimitive() && returnType != void.class) {
            throw new SetupException(
                    "onBusy = SKIP has no value to return as " + returnType,
                    "Return a boxed type or an Optional, or use a fallback");
        }
        try {
            this.request = locks.request(options(method, lock), method.name());
        } catch (IllegalArgumentException e) {
            throw new SetupException(String.valueOf(e.getMessage()), "Change the annotation or the configuration", e);
        }
        this.onThread = new ThreadLocks(locks, new LateWork(method, locks.engine.scheduler));
    }

    @Nullable
    Object invoke(Invocation call) {
        if (condition != null && !condition.isTrue(call)) {
            return call.proceed();
        }
        LockRequest keyed = request.withKeys(LockOptions.keys(key.keys(call)).getKeys());
        // A retry would find the minimum hold of the run that failed. It must not take that for another's success.
        AtomicReference<@Nullable Throwable> failedRun = request.minHold() > 0
                ? call.sharedByRetries("failedRun", AtomicReference::new)
                : new AtomicReference<>();
        Body body = new Body(
                returnKind == ReturnKind.MONO || returnKind == ReturnKind.FLUX ? call.detached() : call::proceed,
                () -> whenBusy(keyed, call, failedRun.get()),
                request.minHold() > 0 ? failedRun::set : failure -> {});
        return switch (returnKind) {
            case VALUE -> onThread.call(keyed, body);
            case FUTURE -> onThread.callForFuture(keyed, body);
            case MONO, FLUX -> ReactorLocks.call(locks.engine, keyed, returnKind == ReturnKind.MONO, body);
        };
    }

    private @Nullable Object whenBusy(LockRequest keyed, Invocation call, @Nullable Throwable failedRun) {
        if (failedRun != null) {
            throw Futures.rethrow(failedRun);
        }
        if (fallback != null) {
            return call.invoke(fallback);
        }
        if (!skips) {
            throw DefaultLockTemplate.busy(keyed);
        }
        return returnKind == ReturnKind.FUTURE ? completedFuture(null) : returnsOptional ? Optional.empty() : null;
    }

    private static LockOptions options(AnnotatedMethod method, DistributedLock lock) {
        LockOptions options = LockOptions.key("set for each call").type(lock.type());
        options = method.duration("leaseTime", lock.leaseTime())
                .map(options::leaseTime)
                .orElse(options);
        options = method.duration("minHoldTime", lock.minHoldTime())
                .map(options::minHoldTime)
                .orElse(options);
        // A job that another instance has taken is skipped, and does not wait out that one's minimum hold.
        if (lock.onBusy() == OnBusy.SKIP && !options.getMinHoldTime().isZero()) {
            options = options.waitTime(Duration.ZERO);
        }
        options = method.duration("waitTime", lock.waitTime())
                .map(options::waitTime)
                .orElse(options);
        String store = method.text(lock.store());
        String permits = method.text(lock.permits());
        Assert.isTrue(permits.matches("\\d{1,9}"), () -> "permits is '" + permits + "', which is not a whole number");
        return (store.isEmpty() ? options : options.store(store)).permits(Integer.parseInt(permits));
    }

    private static Method fallback(AnnotatedMethod method, String name) {
        Method locked = method.method();
        Method fallback = ReflectionUtils.findMethod(method.beanClass(), name, locked.getParameterTypes());
        if (fallback == null
                || fallback.equals(locked)
                || !ClassUtils.isAssignable(locked.getReturnType(), fallback.getReturnType())) {
            throw new SetupException(
                    "the fallback '" + name + "' was not found",
                    "Add another method of that name to the bean, with the same parameters and return type");
        }
        if (Arrays.stream(fallback.getAnnotations())
                .anyMatch(annotation -> annotation.annotationType().getName().startsWith("io.github.distlock."))) {
            throw new SetupException(
                    "the fallback '" + name + "' has a distlock annotation, but is called past the proxy",
                    "Move that work to another bean");
        }
        ReflectionUtils.makeAccessible(fallback);
        return fallback;
    }
}
