package io.github.distlock.internal.lock;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The blocking face of the engine: re-entry on a thread, interrupts, and the caller's transaction. */
public final class DefaultLockTemplate implements LockTemplate {

    private static final Log log = LogFactory.getLog(DefaultLockTemplate.class);

    final LockEngine engine;

    private final Transactions transactions;
    private final Set<String> warnedOfStaleReads = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("ThreadLocalUsage") // Two applications in one JVM must not re-enter each other's locks.
    private final ThreadLocal<Map<LockId, Hold>> reentrant = ThreadLocal.withInitial(ConcurrentHashMap::new);

    public DefaultLockTemplate(LockEngine engine, Transactions transactions) {
        this.engine = engine;
        this.transactions = transactions;
    }

    @Override
    public <T extends @Nullable Object> T execute(LockOptions options, Function<LockHandle, T> body) {
        LockRequest request = request(options, Telemetry.TEMPLATE);
        return execute(request, body, () -> {
            throw busy(request);
        });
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
        return tryAcquire(request).orElseThrow(() -> busy(request));
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockOptions options) {
        return tryAcquire(request(options, Telemetry.TEMPLATE)).map(Function.identity());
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

    public Optional<Handle> tryAcquire(LockRequest request) {
        return await(request, new HashMap<>());
    }

    <T extends @Nullable Object> T execute(LockRequest request, Function<LockHandle, T> body, Supplier<T> whenBusy) {
        Map<LockId, Hold> own = reentrant.get();
        Map<String, Hold> entered = reenter(request, own);
        boolean anyNew = entered.size() < request.keys().size();
        Handle handle = await(request, entered).orElse(null);
        if (handle == null) {
            return whenBusy.get();
        }
        boolean deferred = false;
        T result;
        try {
            handle.holds().forEach(hold -> hold.makeReentrant(own));
            deferred = anyNew && joinOpenTransaction(handle);
            if (!anyNew) {
                transactions.join(handle, null);
            }
            result = Scope.call(handle, () -> body.apply(handle));
        } catch (Throwable failure) {
            leave(handle, deferred, failure);
            throw failure;
        }
        leave(handle, deferred, null);
        return result;
    }

    static LockBusyException busy(LockRequest request) {
        return new LockBusyException("The lock on " + request.describe() + " stayed busy for "
                + NANOSECONDS.toMillis(request.waitTime()) + "ms");
    }

    static void leave(Handle handle, boolean deferred, @Nullable Throwable failure) {
        boolean held = deferred ? handle.isHeld() : Futures.await(handle.release());
        Throwable ending = held ? null : handle.afterLoss(failure);
        if (ending != null) {
            throw Futures.rethrow(ending);
        }
    }

    private boolean joinOpenTransaction(Handle handle) {
        boolean joined = transactions.join(handle, committed -> handle.close());
        if (joined && warnedOfStaleReads.add(handle.request.method())) {
            log.warn(
                    handle.request.method()
                            + " took a lock inside an open transaction. The lock is kept until that ends, but what the transaction read earlier may be stale. Take the lock outside it if you can.");
        }
        return joined;
    }

    private static Map<String, Hold> reenter(LockRequest request, Map<LockId, Hold> own) {
        Map<String, Hold> entered = new HashMap<>();
        if (own.isEmpty()) {
            return entered;
        }
        for (String key : request.keys()) {
            Hold hold = own.get(new LockId(request.store(), key));
            if (hold == null) {
                continue;
            }
            LockRequest outer = hold.request;
            if (outer.shared() && (outer.type() != request.type() || outer.permits() != request.permits())) {
                throw new DistlockException("This thread shares '" + key + "' (" + outer.type() + ", permits "
                        + outer.permits() + ") and cannot also take it as " + request.type() + ", permits "
                        + request.permits() + ": it would wait for itself. Take the stronger lock first");
            }
            entered.put(key, hold);
        }
        entered.values().removeIf(hold -> !hold.enter());
        return entered;
    }

    private Optional<Handle> await(LockRequest request, Map<String, Hold> entered) {
        boolean needsStore = entered.size() < request.keys().size();
        CompletableFuture<Optional<Handle>> acquisition = Acquisition.start(engine, request, entered);
        try {
            // A fast grant must not hide an interrupt that was already there.
            if (needsStore && Thread.interrupted()) {
                throw new InterruptedException();
            }
            return acquisition.get().map(Handle::begin);
        } catch (InterruptedException e) {
            Acquisition.abandon(acquisition);
            Thread.currentThread().interrupt();
            throw new DistlockException("Interrupted while waiting for the lock on " + request.describe(), e);
        } catch (ExecutionException e) {
            throw Futures.rethrow(Futures.fromHere(requireNonNull(e.getCause())));
        }
    }
}
