package io.github.distlock.lock;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Locks without annotations: {@code locks.run(LockOptions.key("stock:" + sku), lock -> deduct(sku))}.
 *
 * <p>Every method that takes a lock throws {@link io.github.distlock.StoreUnavailableException} when the store does
 * not answer in time. An interrupt ends the wait with a {@link LockInterruptedException} and keeps the
 * thread's flag. Neither leaves a lock behind.
 */
public interface LockTemplate {

    /**
     * Runs the body under the lock, with the guarantees of {@link DistributedLock}. Re-enters on the same thread.
     * If the body returns a future, the lock is held until that ends, and the caller gets a future of its
     * own. Any other result whose work comes later, such as a {@code Stream} or a {@code Mono}, is refused.
     *
     * @throws LockBusyException if the lock stays busy
     * @throws LockLostException if the lock is lost before the body ends, unless its transaction has committed
     */
    <T extends @Nullable Object> T execute(LockOptions options, Function<LockHandle, T> body);

    /** As {@link #execute}, for a body with no result. */
    void run(LockOptions options, Consumer<LockHandle> body);

    /**
     * Takes the lock until the handle is closed. No call re-enters it, and any thread may close it. Until then, this thread's
     * transactions are checked and fenced, and each of them keeps the lock until it ends.
     *
     * @throws LockBusyException if the lock stays busy
     */
    LockHandle acquire(LockOptions options);

    /** As {@link #acquire}, but empty if the lock stays busy. It waits just as long. */
    Optional<LockHandle> tryAcquire(LockOptions options);

    /**
     * Frees the keys whoever holds them, and tells whether any was held. Their holders see a loss. {@link LockAdmin}
     * frees one holder, and never the next.
     */
    boolean forceRelease(LockOptions options);
}
