package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.transaction.ReactiveTransactions;
import io.github.distlock.internal.lock.transaction.Scope;
import io.github.distlock.internal.lock.transaction.Transaction;
import io.github.distlock.lock.LockHandle;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
public final class ReactiveLocks {

    private final LockEngine engine;
    private final CallbackPool callbacks;
    /** Null without spring-tx. */
    private final @Nullable ReactiveTransactions transactions;

    /** @param endTimeout how long a transaction may keep its locks when Spring does not report its end */
    public ReactiveLocks(LockEngine engine, Scheduler scheduler, Duration endTimeout) {
        this.engine = engine;
        this.callbacks = new CallbackPool(scheduler);
        this.transactions = ClassUtils.isPresent(
                        "org.springframework.transaction.reactive.TransactionContext",
                        ReactiveLocks.class.getClassLoader())
                ? new ReactiveTransactions(scheduler, endTimeout)
                : null;
    }

    /** The method itself is called only once the lock is held. */
    public Object call(LockRequest request, boolean mono, Body body) {
        Flux<Object> locked = Flux.deferContextual(subscriber -> Flux.using(
                () -> new LockedSubscription(request, body, subscriber),
                LockedSubscription::run,
                LockedSubscription::leave,
                false));
        return mono ? locked.singleOrEmpty() : locked;
    }

    private final class LockedSubscription {

        private final Body body;
        private final List<Transaction> callers;
        private final LockedCall call;
        /** The subscription, and the method while it is being called: a cancel must not unlock code that is running. */
        private final AtomicInteger users = new AtomicInteger(1);

        LockedSubscription(LockRequest request, Body body, ContextView subscriber) {
            this.body = body;
            this.callers = transactions == null ? List.of() : transactions.open(subscriber);
            this.call = new LockedCall(
                    engine, request, Map.of(), transactions == null ? null : transactions.keptLocks(subscriber));
        }

        Flux<Object> run() {
            return Mono.fromFuture(callbacks.deliver(call.acquisition()), true)
                    .onErrorComplete(CancellationException.class)
                    .flatMapMany(handle -> handle.isPresent()
                            ? guarded(handle.get())
                            : flux(body.whenBusy().get()));
        }

        private Flux<Object> guarded(DefaultLockHandle handle) {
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

        private Context under(DefaultLockHandle handle, Context context) {
            Context withHandle = context.put(LockHandle.class, handle);
            return transactions == null ? withHandle : transactions.checking(withHandle, handle, callers);
        }

        private Mono<Object> finish(@Nullable Throwable failure) {
            body.ended().accept(failure);
            return Mono.fromFuture(callbacks.deliver(call.finish(failure)), true)
                    .flatMap(Mono::error);
        }

        void leave() {
            if (users.decrementAndGet() == 0) {
                call.abandon();
            }
        }
    }

    private static Flux<Object> flux(@Nullable Object publisher) {
        return publisher == null ? Flux.empty() : Flux.from((Publisher<?>) publisher);
    }
}
