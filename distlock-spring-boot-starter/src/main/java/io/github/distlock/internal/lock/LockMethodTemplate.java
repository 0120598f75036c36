package io.github.distlock.internal.lock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.Body;
import io.github.distlock.internal.lock.caller.CoroutineLocks;
import io.github.distlock.internal.lock.caller.FutureLocks;
import io.github.distlock.internal.lock.caller.LazyResults;
import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.caller.ReactiveLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.FenceBusyException;
import io.github.distlock.internal.lock.fence.FencingFactory;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out {@link DistributedLock}, in the way that the method's return type needs.
 *
 * @param reactive asked only for a reactive method, since Reactor is optional
 */
public record LockMethodTemplate(
        LockEngine engine,
        BlockingLocks blocking,
        FutureLocks futures,
        Supplier<ReactiveLocks> reactive,
        FencingFactory fencings)
        implements MethodTemplate<DistributedLock, LockSpec> {
    private record FailedRun(AtomicReference<@Nullable Throwable> failure) {}

    @Override
    public LockSpec describe(AnnotatedMethod method, DistributedLock lock) {
        LockSpec spec = LockSpec.read(method, lock, options -> engine.terms(options, method.name()), fencings);
        LazyResults.check(method);
        return spec;
    }

    @Override
    public @Nullable Object execute(LockSpec spec, Invocation call) {
        if (!spec.appliesTo(call)) {
            return call.proceed();
        }
        LockRequest request = engine.names().name(spec.request(), spec.keysOf(call));
        return switch (spec.returnKind()) {
            case VALUE ->
                callBlocking(spec, call, spec.fencing().takesHeadStart(call) ? request.withHeadStart() : request);
            case FUTURE -> futures.call(request, spec.fencing(), body(spec, request, call, call::proceed));
            case MONO, FLUX -> callReactive(spec, call, request);
            case FLOW -> CoroutineLocks.toFlow(callReactive(spec, call, request));
        };
    }

    private Object callReactive(LockSpec spec, Invocation call, LockRequest request) {
        Supplier<@Nullable Object> method = spec.method().isSuspending()
                ? CoroutineLocks.ofSuspending(call)
                : spec.returnKind() == ReturnKind.FLOW ? CoroutineLocks.ofFlow(call) : call::proceed;
        return reactive.get()
                .call(request, spec.fencing(), spec.returnKind() == ReturnKind.MONO, body(spec, request, call, method));
    }

    private @Nullable Object callBlocking(LockSpec spec, Invocation invocation, LockRequest request) {
        Body body = body(spec, request, invocation, invocation::proceed);
        try {
            LockedCall call = blocking.begin(request, true, spec.fencing());
            if (call.isBusy()) {
                invocation.setSkipped(true);
                return body.whenBusy().apply(call::busyException);
            }
            return futures.finish(
                    blocking.run(call, () -> spec.fencing().run(call.handle(), body::runAndReport)), call);
        } catch (FenceBusyException e) {
            if (!e.isOf(request)) {
                throw e;
            }
            invocation.setSkipped(true);
            return whenBusy(spec, invocation, () -> e);
        }
    }

    private static Body body(LockSpec spec, LockRequest request, Invocation call, Supplier<@Nullable Object> method) {
        if (request.minHold() == 0) {
            return new Body(method, busy -> whenBusy(spec, call, busy), failure -> {});
        }
        // A retry would find the minimum hold of the run that failed. It must not take that for another's success.
        AtomicReference<@Nullable Throwable> failedRun = call.attributes()
                .get(FailedRun.class, () -> new FailedRun(new AtomicReference<>()))
                .failure();
        return new Body(
                method,
                busy -> {
                    Throwable failure = failedRun.get();
                    if (failure != null) {
                        throw Futures.rethrow(failure);
                    }
                    return whenBusy(spec, call, busy);
                },
                failedRun::set);
    }

    private static @Nullable Object whenBusy(LockSpec spec, Invocation call, Supplier<LockBusyException> refusal) {
        Method fallback = spec.fallback();
        if (fallback != null) {
            return call.invoke(fallback);
        }
        if (!spec.skips()) {
            throw refusal.get();
        }
        return spec.emptyResult();
    }
}
