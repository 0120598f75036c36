package io.github.distlock.internal.lock;

import io.github.distlock.lock.LockHandle;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Holds a lock for one subscription to the {@code Mono} or {@code Flux} that a method returns. */
final class ReactorLocks {

    private static final boolean TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.reactive.TransactionContext", ReactorLocks.class.getClassLoader());

    private final LockEngine engine;
    private final Body body;
    private final List<Transaction> callers;
    private final LockedCall call;

    /** The subscription, and the method while it is being called: a cancel must not unlock code that is running. */
    private final AtomicInteger users = new AtomicInteger(1);

    private ReactorLocks(LockEngine engine, LockRequest request, Body body, ContextView subscriber) {
        this.engine = engine;
        this.body = body;
        this.callers = TRANSACTIONS ? ReactiveTransaction.open(subscriber, engine) : List.of();
        this.call = new LockedCall(
                engine, request, new HashMap<>(), TRANSACTIONS ? ReactiveTransaction.keptLocks(subscriber) : null);
    }

    /** The method itself is called only once the lock is held. */
    static Object call(LockEngine engine, LockRequest request, boolean mono, Body body) {
        Flux<Object> locked = Flux.deferContextual(subscriber -> Flux.using(
                () -> new ReactorLocks(engine, request, body, subscriber),
                ReactorLocks::run,
                ReactorLocks::leave,
                false));
        return mono ? locked.singleOrEmpty() : locked;
    }

    private Flux<Object> run() {
        return Mono.fromFuture(engine.scheduler.offloaded(call.acquisition()), true)
                .onErrorComplete(CancellationException.class)
                .flatMapMany(handle -> handle.isPresent()
                        ? guarded(handle.get())
                        : flux(body.whenBusy().get()));
    }

    private Flux<Object> guarded(Handle handle) {
        Flux<Object> work = Flux.defer(() -> flux(Scope.call(handle.begin(), body.method())))
                .contextWrite(context -> under(handle, context))
                .onErrorResume(this::finish)
                .concatWith(Mono.defer(() -> finish(null)));
        return Flux.from(subscriber -> {
            if (users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
                Operators.complete(subscriber);
                return;
            }
            try {
                call.join(callers);
                work.subscribe(subscriber);
            } finally {
                leave();
            }
        });
    }

    private Context under(Handle handle, Context context) {
        Context withHandle = context.put(LockHandle.class, handle);
        return TRANSACTIONS ? ReactiveTransaction.checking(withHandle, handle, callers, engine) : withHandle;
    }

    private Mono<Object> finish(@Nullable Throwable failure) {
        body.ended().accept(failure);
        return Mono.fromFuture(engine.scheduler.offloaded(call.finish(failure)), true)
                .flatMap(Mono::error);
    }

    private void leave() {
        if (users.decrementAndGet() == 0) {
            call.abandon();
        }
    }

    private static Flux<Object> flux(@Nullable Object publisher) {
        return publisher == null ? Flux.empty() : Flux.from((Publisher<?>) publisher);
    }
}
