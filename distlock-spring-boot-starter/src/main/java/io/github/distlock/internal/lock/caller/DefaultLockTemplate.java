package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.FenceBusyException;
import io.github.distlock.internal.lock.fence.Fences;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the application's options into requests, and passes them on. */
public final class DefaultLockTemplate implements LockTemplate {

    private final LockEngine engine;
    private final BlockingLocks locks;
    private final FutureLocks futures;
    private final Transactions transactions;
    private final Fences fences;

    public DefaultLockTemplate(
            LockEngine engine, BlockingLocks locks, FutureLocks futures, Transactions transactions, Fences fences) {
        this.engine = engine;
        this.locks = locks;
        this.futures = futures;
        this.transactions = transactions;
        this.fences = fences;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // It is the body's result, or a future in place of its future.
    public <T extends @Nullable Object> T execute(LockOptions options, Function<LockHandle, T> body) {
        LockRequest request = request(options);
        LockedCall call = locks.begin(request, true, fencingOf(request));
        if (call.isBusy()) {
            throw call.busyException();
        }
        return (T) futures.finish(locks.run(call, () -> body.apply(call.handle())), call);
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
        LockedCall call = take(options);
        if (call.isBusy()) {
            throw call.busyException();
        }
        return call.handle();
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockOptions options) {
        try {
            LockedCall call = take(options);
            return call.isBusy() ? Optional.empty() : Optional.of(call.handle());
        } catch (FenceBusyException e) {
            return Optional.empty();
        }
    }

    @Override
    public boolean forceRelease(LockOptions options) {
        return Futures.await(Futures.all(engine.lockIds(options).stream()
                        .map(id -> engine.forceRelease(id, null))
                        .toList()))
                .contains(true);
    }

    private LockRequest request(LockOptions options) {
        return engine.request(options, Telemetry.TEMPLATE);
    }

    private Fencing fencingOf(LockRequest request) {
        return request.fenced() ? fences.of(null) : Fencing.NONE;
    }

    private LockedCall take(LockOptions options) {
        LockRequest request = request(options);
        Fencing fencing = fencingOf(request);
        LockedCall call = locks.start(request);
        BlockingLocks.await(call).ifPresent(handle -> {
            try {
                fencing.begin(handle);
                transactions.refresh(Telemetry.TEMPLATE);
            } catch (Throwable failure) {
                handle.close();
                throw failure;
            }
        });
        return call;
    }
}
