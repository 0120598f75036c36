package io.github.distlock.internal.lock.caller;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.method.Invocation;
import io.github.distlock.lock.CoroutineLockContext;
import io.github.distlock.lock.LockHandle;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Gives {@link ReactiveLocks} a Kotlin function's work as a publisher. Its coroutines get the handle as {@code
 * LockContext.current()}. A cancel only asks them to stop, so they keep the lock until they have.
 */
public final class CoroutineLocks {

    private CoroutineLocks() {}

    /** Spring starts a suspend function in the context of its last argument, so that is where ours goes. */
    public static Supplier<@Nullable Object> ofSuspending(Invocation call) {
        Function<@Nullable Object[], @Nullable Object> proceed = call.detachedWithArguments();
        return () -> underLock(context -> {
            @Nullable Object[] args = call.args().clone();
            Continuation<?> caller = (Continuation<?>) requireNonNull(args[args.length - 1]);
            args[args.length - 1] = new ContextOnly(caller.getContext().plus(context));
            return proceed.apply(args);
        });
    }

    public static Supplier<@Nullable Object> ofFlow(Invocation call) {
        Supplier<@Nullable Object> proceed = call.detached();
        return () -> {
            Flow<?> flow = (Flow<?>) proceed.get();
            return flow == null ? null : underLock(context -> ReactorFlowKt.asFlux(flow, context));
        };
    }

    /** What a fallback has returned, for a function that returns a {@code Flow}. */
    public static @Nullable Object toFlux(@Nullable Object flow) {
        return flow == null ? null : ReactorFlowKt.asFlux((Flow<?>) flow);
    }

    public static Object toFlow(Object flux) {
        return ReactiveFlowKt.asFlow((Publisher<?>) flux);
    }

    private static Object underLock(Function<CoroutineContext, @Nullable Object> start) {
        return Flux.deferContextual(subscriber -> {
            ReactiveLocks.Running running = subscriber.get(ReactiveLocks.Running.class);
            CoroutineContext context =
                    CoroutineLockContext.of(subscriber.get(LockHandle.class)).plus(new Jobs(running));
            // The end comes on a thread that still has the handle, where the caller's code must not go on.
            Mono<Object> elsewhere = Mono.empty().subscribeOn(Schedulers.fromExecutor(running.callbacks()));
            return ReactiveLocks.flux(start.apply(context))
                    .onErrorResume(failure -> elsewhere.then(Mono.error(failure)))
                    .concatWith(elsewhere);
        });
    }

    /** Sees each coroutine of one call whenever it is about to run, and counts it as running until it has completed. */
    private static final class Jobs extends AbstractCoroutineContextElement implements ThreadContextElement<Unit> {

        private final ReactiveLocks.Running running;
        private final Set<Job> live = ConcurrentHashMap.newKeySet();

        /** Each has a key of its own, so that an inner lock's does not replace an outer one's. */
        Jobs(ReactiveLocks.Running running) {
            super(new CoroutineContext.Key<Jobs>() {});
            this.running = running;
        }

        @Override
        public Unit updateThreadContext(CoroutineContext context) {
            Job job = context.get(Job.Key);
            if (job != null && live.add(job) && running.enter()) {
                job.invokeOnCompletion(cause -> {
                    live.remove(job);
                    running.leave();
                    return Unit.INSTANCE;
                });
            }
            return Unit.INSTANCE;
        }

        @Override
        public void restoreThreadContext(CoroutineContext context, Unit state) {}
    }

    /** Spring reads its context, and resumes the caller's own continuation. */
    private record ContextOnly(CoroutineContext context) implements Continuation<Object> {
        @Override
        public CoroutineContext getContext() {
            return context;
        }

        @Override
        public void resumeWith(Object result) {
            throw new IllegalStateException("Advice resumed a suspend function's continuation, past its lock");
        }
    }
}
