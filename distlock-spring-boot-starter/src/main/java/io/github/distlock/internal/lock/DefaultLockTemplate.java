package io.github.distlock.internal.lock;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Warnings;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The blocking face of the engine: re-entry on a thread, interrupts, and the caller's transaction. */
public final class DefaultLockTemplate implements LockTemplate {

    final LockEngine engine;

    private final Transactions transactions;
    private final Warnings staleReads = new Warnings(DefaultLockTemplate.class);

    /** The holds of the synchronous calls that are running on each thread. */
    @SuppressWarnings("ThreadLocalUsage") // Two applications in one JVM must not re-enter each other's locks.
    private final ThreadLocal<Map<LockId, Hold>> running = ThreadLocal.withInitial(HashMap::new);

    public DefaultLockTemplate(LockEngine engine, Transactions transactions) {
        this.engine = engine;
        this.transactions = transactions;
    }

    @Override
    public <T extends @Nullable Object> T execute(LockOptions options, Function<LockHandle, T> body) {
        LockRequest request = request(options, Telemetry.TEMPLATE);
        LockedCall call = begin(request, true).orElseThrow(() -> busy(request));
        T result = run(call, () -> body.apply(call.handle()));
        call.finishNow(null);
        return result;
    }

    @Override
    public void run(LockOptions options, Consumer<LockHandle> body) {
        execute(options, handle -> {
            body.accept(handle);
            return true;
        });
    }

    @Override
    public LockHandle acquire(LockOptions options) {
        LockRequest request = request(options, Telemetry.TEMPLATE);
        return tryAcquire(request).map(this::refreshed).orElseThrow(() -> busy(request));
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockOptions options) {
        return tryAcquire(request(options, Telemetry.TEMPLATE)).map(this::refreshed);
    }

    @Override
    public boolean forceRelease(LockOptions options) {
        String store = request(options, Telemetry.TEMPLATE).store();
        return Futures.await(Futures.all(options.getKeys().stream()
                        .map(key -> engine.forceRelease(new LockId(store, key)))
                        .toList()))
                .contains(true);
    }

    /** Fills in the defaults, and throws {@link IllegalArgumentException} for what cannot be honoured. */
    public LockRequest request(LockOptions options, String method) {
        LockRequest request = LockRequest.of(options, engine.settings, method);
        engine.stores.get(request.store()).unsupported(request).ifPresent(attribute -> {
            throw new IllegalArgumentException("the " + request.store() + " store does not support " + attribute);
        });
        return request;
    }

    public Transactions transactions() {
        return transactions;
    }

    /** A handle that is its own owner. */
    public Optional<Handle> tryAcquire(LockRequest request) {
        return await(new LockedCall(engine, request, new HashMap<>(), null));
    }

    /** Waits for the lock and ties it to the transactions that are open on this thread. Empty means busy. */
    Optional<LockedCall> begin(LockRequest request, boolean reenters) {
        Map<LockId, Hold> own = running.get();
        Map<String, Hold> entered = reenters && !own.isEmpty()
                ? Hold.enterAll(request, key -> own.get(new LockId(request.store(), key)))
                : new HashMap<>();
        List<Transaction> open = transactions.open();
        LockedCall call = new LockedCall(engine, request, entered, transactions.keptLocks());
        return await(call).map(handle -> {
            boolean kept = call.join(open);
            if (!handle.granted().isEmpty()) {
                warnOfStaleReads(request.method(), kept);
                call.run(() -> {
                    transactions.refresh(request.method());
                    return handle;
                });
            }
            return call;
        });
    }

    /** Runs a synchronous body, whose thread re-enters the call's keys meanwhile. If it throws, the call has ended. */
    <T extends @Nullable Object> T run(LockedCall call, Supplier<T> body) {
        Map<LockId, Hold> own = running.get();
        List<LockId> added = new ArrayList<>(1);
        for (Hold hold : call.handle().holds()) {
            if (own.putIfAbsent(hold.lease.id, hold) == null) {
                added.add(hold.lease.id);
            }
        }
        try {
            return call.run(body);
        } finally {
            added.forEach(own::remove);
        }
    }

    static LockBusyException busy(LockRequest request) {
        return new LockBusyException("The lock on " + request.describe() + " stayed busy for "
                + NANOSECONDS.toMillis(request.waitTime()) + "ms");
    }

    private LockHandle refreshed(Handle handle) {
        try {
            transactions.refresh(handle.request.method());
            return handle;
        } catch (Throwable failure) {
            handle.close();
            throw failure;
        }
    }

    private void warnOfStaleReads(String method, boolean inTransaction) {
        if (inTransaction) {
            staleReads.warn(
                    method,
                    "took a lock inside an open transaction. The lock is kept until that ends, but what the transaction read earlier may be stale. Take the lock outside it if you can.");
        } else if (transactions.isInScope()) {
            staleReads.warn(
                    method,
                    "took a lock inside a @Transactional scope with no transaction, such as SUPPORTS. A MyBatis session keeps its cache for the whole scope, so what it reads may be stale. Take the lock outside it if you can.");
        }
    }

    private static Optional<Handle> await(LockedCall call) {
        try {
            // A fast grant must not hide an interrupt that was already there.
            if (Thread.currentThread().isInterrupted() && !call.hasReentered()) {
                throw new InterruptedException();
            }
            Futures.blockUntilDone(call.acquisition());
        } catch (InterruptedException e) {
            call.abandon();
            Thread.currentThread().interrupt();
            throw new DistlockException(
                    "Interrupted while waiting for the lock on "
                            + call.request().describe(),
                    e);
        }
        return Futures.await(call.acquisition()).map(Handle::begin);
    }
}
