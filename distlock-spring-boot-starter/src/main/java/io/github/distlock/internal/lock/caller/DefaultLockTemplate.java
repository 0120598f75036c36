package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.FenceBusyException;
import io.github.distlock.internal.lock.fence.FencingFactory;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the application's options into requests, and passes them on. */
public record DefaultLockTemplate(LockEngine engine, BlockingLocks locks, FutureLocks futures, FencingFactory fencings)
        implements LockTemplate {
    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // It is the body's result, or a future in place of its future.
    public <T extends @Nullable Object> T execute(LockOptions options, Function<LockHandle, T> body) {
        LockRequest request = request(options);
        LockedCall call = locks.begin(request, true, fencings.ofTemplate(request));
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

    private LockedCall take(LockOptions options) {
        LockRequest request = request(options);
        return locks.take(request, fencings.ofTemplate(request));
    }
}
