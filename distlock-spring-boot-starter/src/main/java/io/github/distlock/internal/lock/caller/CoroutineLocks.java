package io.github.distlock.internal.lock.caller;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.method.Invocation;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Gives {@link ReactiveLocks} a Kotlin function's work as a publisher.
 *
 * <p>A publisher of a {@code Flow}'s elements would run ahead of the collector, in another coroutine. So the publisher's one element
 * is the whole flow, which the collector runs itself, and the publisher ends when that has.
 */
public final class CoroutineLocks {
    private CoroutineLocks() {}

    /**
     * Spring starts a suspend function in the context of its last argument, which it never resumes. So that is where
     * ours goes.
     */
    public static Supplier<@Nullable Object> ofSuspending(Invocation call) {
        return () -> Flux.deferContextual(locked -> {
            @Nullable Object[] args = call.args().clone();
            Continuation<?> caller = (Continuation<?>) requireNonNull(args[args.length - 1]);
            args[args.length - 1] = new InContext(caller.getContext().plus(CoroutineLock.of(locked)), caller);
            // The end comes on a thread that still has the handle, where the caller's code must not go on.
            Mono<Object> elsewhere = Mono.empty()
                    .subscribeOn(Schedulers.fromExecutor(
                            locked.get(ReactiveLocks.Running.class).callbacks()));
            return ReactiveLocks.flux(call.proceedWith(args))
                    .onErrorResume(failure -> elsewhere.then(Mono.error(failure)))
                    .concatWith(elsewhere);
        });
    }

    public static Supplier<@Nullable Object> ofFlow(Invocation call) {

        return () -> {
            Flow<?> flow = (Flow<?>) call.proceed();
            return flow == null
                    ? null
                    : Flux.deferContextual(locked -> asOneElement(collectedIn(CoroutineLock.of(locked), flow)));
        };
    }

    /** What the caller of a function that returns a {@code Flow} gets. */
    @SuppressWarnings("unchecked")
    public static Object toFlow(Object flows) {
        return FlowKt.flattenConcat(ReactiveFlowKt.asFlow((Publisher<Flow<Object>>) flows));
    }

    private static Flux<Object> asOneElement(Flow<Object> flow) {
        Sinks.Empty<Object> end = Sinks.empty();
        Flow<Object> reporting = FlowKt.onCompletion(flow, (collector, failure, rest) -> {
            if (failure == null) {
                end.tryEmitEmpty();
            } else if (!(failure instanceof CancellationException)) {
                end.tryEmitError(failure);
            }
            return Unit.INSTANCE;
        });
        return Flux.concat(Mono.just(reporting), end.asMono());
    }

    /** As {@code flowOn}, which in some versions loses the thread's locals once the collector has suspended. */
    private static Flow<Object> collectedIn(CoroutineContext added, Flow<?> flow) {
        return (collector, caller) -> BuildersKt.<Unit>withContext(
                added,
                (scope, inside) -> flow.collect(
                        (element, emitter) -> collector.emit(element, new InContext(caller.getContext(), emitter)),
                        inside),
                caller);
    }

    /** A continuation with another context. It goes on through its own dispatcher, which sets its thread's locals again. */
    private record InContext(CoroutineContext context, Continuation<?> rest) implements Continuation<Object> {
        @Override
        public CoroutineContext getContext() {
            return context;
        }

        @Override
        public void resumeWith(Object result) {
            IntrinsicsKt.intercepted(rest).resumeWith(result);
        }
    }
}
