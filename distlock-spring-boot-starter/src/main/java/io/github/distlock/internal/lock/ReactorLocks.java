package io.github.distlock.internal.lock;

import io.github.distlock.lock.LockHandle;
import java.util.HashMap;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** Holds a lock for one subscription to the {@code Mono} or {@code Flux} that a method returns. */
final class ReactorLocks {

    private final LockEngine engine;
    private final CompletableFuture<Optional<Handle>> acquisition;

    /** The subscription, and the method while it is being called: a cancel must not unlock code that is running. */
    private final AtomicInteger users = new AtomicInteger(1);

    private ReactorLocks(LockEngine engine, LockRequest request) {
        this.engine = engine;
        this.acquisition = Acquisition.start(engine, request, new HashMap<>());
    }

    /** The method itself is called only once the lock is held. */
    static Object call(
            LockEngine engine,
            LockRequest request,
            boolean mono,
            Supplier<@Nullable Object> body,
            Supplier<@Nullable Object> whenBusy) {
        Flux<Object> locked = Flux.using(
                () -> new ReactorLocks(engine, request),
                subscription -> subscription.run(body, whenBusy),
                ReactorLocks::leave,
                false);
        return mono ? locked.singleOrEmpty() : locked;
    }

    private Flux<Object> run(Supplier<@Nullable Object> body, Supplier<@Nullable Object> whenBusy) {
        return Mono.fromFuture(engine.scheduler.offloaded(acquisition), true)
                .onErrorComplete(CancellationException.class)
                .flatMapMany(handle -> handle.isPresent() ? guarded(handle.get(), body) : flux(whenBusy.get()));
    }

    private Flux<Object> guarded(Handle handle, Supplier<@Nullable Object> body) {
        Flux<Object> work = Flux.defer(() -> flux(Scope.call(handle.begin(), body)))
                .contextWrite(context -> context.put(LockHandle.class, handle))
                .onErrorResume(failure -> release(handle, failure))
                .concatWith(Mono.defer(() -> release(handle, null)));
        return Flux.from(subscriber -> {
            if (users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
                Operators.complete(subscriber);
                return;
            }
            try {
                work.subscribe(subscriber);
            } finally {
                leave();
            }
        });
    }

    private Mono<Object> release(Handle handle, @Nullable Throwable failure) {
        return Mono.fromFuture(engine.scheduler.offloaded(handle.release()), true)
                .flatMap(held -> {
                    Throwable ending = held ? failure : handle.afterLoss(failure);
                    return ending == null ? Mono.empty() : Mono.error(ending);
                });
    }

    private void leave() {
        if (users.decrementAndGet() == 0) {
            Acquisition.abandon(acquisition);
        }
    }

    private static Flux<Object> flux(@Nullable Object publisher) {
        return publisher == null ? Flux.empty() : Flux.from((Publisher<?>) publisher);
    }
}
