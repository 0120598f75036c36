package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.lock.commit.CommitCheck;
import io.github.distlock.internal.lock.commit.HandleHook;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.lock.LockOptions;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A handle as another feature's {@link Mutex}. */
public record HandleMutex(DefaultLockHandle handle) implements Mutex {
    /** The names of the locks never have {@code key-prefix}, since those of the features' own keys do not. */
    public static Mutex.Provider provider(LockEngine engine) {
        return (key, waitTime, method) -> {
            LockOptions options = LockOptions.key(key).store("redis").waitTime(Duration.ofNanos(waitTime));
            LockedCall call =
                    new LockedCall(engine, engine.request(options, method).withPrefix("lock:"), Map.of(), null);
            return new Mutex.Pending() {
                @Override
                public @Nullable Mutex await() {
                    return BlockingLocks.await(call).map(HandleMutex::new).orElse(null);
                }

                @Override
                public void abandon() {
                    call.abandon();
                }
            };
        };
    }

    @Override
    public long fencingToken() {
        return handle.fencingToken();
    }

    @Override
    public <T extends @Nullable Object> T guard(Supplier<T> body) {
        return handle.guard(body);
    }

    @Override
    public void checkAtCommit(Transaction transaction) {
        CommitCheck.of(transaction).add(handle);
    }

    @Override
    public Mutex share() {
        DefaultLockHandle shared = handle.reenter();
        if (!handle.isHeld()) {
            shared.close();
            throw handle.lostException();
        }
        shared.attach(new HandleHook(shared));
        return new HandleMutex(shared);
    }

    @Override
    public void closeAsync() {
        handle.closeAsync();
    }

    @Override
    public void close() {
        handle.close();
    }
}
