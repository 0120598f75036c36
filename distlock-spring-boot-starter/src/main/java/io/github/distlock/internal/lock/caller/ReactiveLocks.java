package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.lock.commit.EndTimer;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.FenceBusyException;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.ReactiveTransactions;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.lock.LockHandle;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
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

    public ReactiveLocks(LockEngine engine) {
        this.engine = engine;
        this.callbacks = new CallbackPool(engine.scheduler());
        this.transactions = Types.isPresent("org.springframework.transaction.reactive.TransactionContext")
                ? new ReactiveTransactions(engine.scheduler(), transaction -> EndTimer.restart(transaction, engine))
                : null;
    }

    /** The method itself is called only once the lock is held. */
    public Object call(LockRequest request, Fencing fencing, boolean mono, Body body) {
        Flux<Object> locked = Flux.deferContextual(subscriber -> Flux.using(
                () -> new LockedSubscription(request, fencing, body, subscriber),
                LockedSubscription::run,
                LockedSubscription::leave,
                false));
        return mono ? locked.singleOrEmpty() : locked;
    }

    /** In the Reactor context, for work that may go on after a cancel. */
    interface Running {
        /** Makes a cancel keep the lock until {@link #leave}. False if it has been freed already. */
        boolean enter();

        void leave();

        Executor callbacks();
    }

    private final class LockedSubscription implements Running {

        private final Fencing fencing;
        private final Body body;
        private final List<Transaction> callers;
        private final LockedCall call;
        private final Executor executor = callbacks.executor();
        /** The subscription, and the method while it is being called: a cancel must not unlock code that is running. */
        private final AtomicInteger users = new AtomicInteger(1);

        LockedSubscription(LockRequest request, Fencing fencing, Body body, ContextView subscriber) {
            if (transactions != null && transactions.isInSeveral(subscriber)) {
                throw new SetupException(
                        "A lock was asked for inside the transactions of two reactive managers, and only the inner one could keep it",
                        "Take the lock outside them");
            }
            this.fencing = fencing;
            this.body = body;
            this.callers = transactions == null ? List.of() : transactions.open(subscriber);
            this.call = new LockedCall(
                    engine, request, Map.of(), transactions == null ? null : transactions.shared(subscriber));
        }

        Flux<Object> run() {
            call.reportWait();
            // Reactor would log a cancelled wait as an error that nobody was left to receive.
            CompletableFuture<@Nullable Optional<DefaultLockHandle>> answer = call.acquisition()
                    .exceptionally(failure -> {
                        if (failure instanceof CancellationException) {
                            return null;
                        }
                        throw Futures.rethrow(failure);
                    });
            return Mono.fromFuture(callbacks.deliver(answer), true)
                    .flatMapMany(handle -> handle.isPresent()
                            ? fenced(handle.get())
                            : flux(body.whenBusy().apply(call::busyException)));
        }

        private Flux<Object> fenced(DefaultLockHandle handle) {
            Runnable begin = () -> fencing.begin(handle, callers);
            Mono<Void> begun = transactions == null || !handle.request().fenced()
                    ? Mono.fromRunnable(begin)
                    : transactions.betweenStatements(callers, begin);
            return begun.thenReturn(guarded(handle))
                    .onErrorResume(failure -> Mono.fromFuture(callbacks.deliver(call.finish(failure)), true)
                            .map(ending -> ending instanceof FenceBusyException busy
                                    ? flux(body.whenBusy().apply(() -> busy))
                                    : Flux.error(ending)))
                    .flatMapMany(work -> work);
        }

        private Flux<Object> guarded(DefaultLockHandle handle) {
            Flux<Object> work = Flux.defer(() -> flux(call.begin().call(body.method())))
                    .contextWrite(context -> under(handle, context))
                    .onErrorResume(this::finish)
                    .concatWith(Mono.defer(() -> finish(null)));
            return Flux.from(subscriber -> {
                if (!enter()) {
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
            Context withHandle = context.put(LockHandle.class, handle).put(Running.class, this);
            return transactions == null ? withHandle : transactions.withHooks(withHandle, handle, callers);
        }

        private Mono<Object> finish(@Nullable Throwable failure) {
            body.ended().accept(failure);
            return Mono.fromFuture(callbacks.deliver(call.finish(failure)), true)
                    .flatMap(Mono::error);
        }

        @Override
        public boolean enter() {
            return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
        }

        @Override
        public Executor callbacks() {
            return executor;
        }

        @Override
        public void leave() {
            if (users.decrementAndGet() == 0) {
                call.abandon();
            }
        }
    }

    /** When its lock is busy, a Kotlin function gives a plain value, or a {@code Flow} that counts as one. */
    static Flux<Object> flux(@Nullable Object result) {
        return Flux.from(result instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(result));
    }
}
