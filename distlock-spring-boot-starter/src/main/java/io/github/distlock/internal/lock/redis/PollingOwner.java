package io.github.distlock.internal.lock.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.redis.Subscription;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * How an owner waits on Redis. It asks, and if the lock is busy it pauses until a release is announced or it is time to
 * poll. Then it asks again.
 *
 * <p>Invariant: only the thread that moved the state to ASKING touches the subscriptions or ends the wait. So one
 * attempt is under way at a time, and the clean-up follows the last.
 */
public abstract class PollingOwner implements Owner {
    public static final Timer NEXT_POLL = new Timer("a waiter asks again, although no release was announced");

    /** Covers missed announcements, and tells the queue that a waiter is alive. */
    private static final long POLL = MILLISECONDS.toNanos(500);

    private enum State {
        ASKING,
        PAUSED,
        BACKING_OFF,
        ENDED
    }

    /**
     * How an attempt went.
     *
     * @param pause how long to wait at most if there is no grant
     * @param backOff whether to sit out the pause even if a release is announced
     * @param tie whether the lock may be free, since rivals who asked at the same time kept each other from it
     */
    public record Response(@Nullable Grant grant, long pause, boolean backOff, boolean tie) {
        public static Response granted(Grant grant) {
            return new Response(grant, 0, false, false);
        }

        /** Someone else has the lock, which expires in so many milliseconds, or never if that is negative. */
        public static Response busy(long millisToExpiry) {
            long expiry = MILLISECONDS.toNanos(millisToExpiry + 1);
            return new Response(null, millisToExpiry < 0 ? POLL : Math.min(POLL, expiry), false, false);
        }
    }

    private final StoreContext context;

    private final CompletableFuture<Optional<Grant>> result = new CompletableFuture<>();

    private long waitUntil;
    private long deadline;
    private List<Subscription> subscriptions = List.of();

    private State state = State.ASKING;
    private boolean announced;
    private long interval;
    private @Nullable Future<?> pause;
    private volatile boolean withdrawn;

    protected PollingOwner(StoreContext context) {
        this.context = context;
    }

    protected final StoreContext context() {
        return context;
    }

    protected final long now() {
        return context.scheduler().now();
    }

    /** Asks once. Another attempt may follow only if {@code waits}. */
    protected abstract CompletableFuture<Response> attempt(boolean waits, long deadline);

    protected abstract List<Subscription> releases(Runnable listener);

    /** Whether an earlier waiter of this instance asks for it. It then asks only when it is {@linkplain #wake woken}, or its time is up. */
    protected boolean isBehind() {
        return false;
    }

    protected final void wake() {
        resume(false);
    }

    /** Called once, after the last attempt. */
    protected void ended(boolean granted) {}

    @Override
    public final CompletableFuture<Optional<Grant>> acquire(long waitUntil, long deadline) {
        this.waitUntil = waitUntil;
        this.deadline = deadline;
        ask();
        return result;
    }

    @Override
    public final void withdraw() {
        withdrawn = true;
        resume(true);
    }

    private void ask() {
        long now = now();
        if (withdrawn) {
            end(null, null);
        } else if (now >= deadline) {
            end(null, new StoreUnavailableException("the wait time ran out before Redis could be asked", null));
        } else {
            attempt(
                            now < waitUntil,
                            Math.min(deadline, now + context.attemptTimeout().toNanos()))
                    .whenComplete(this::answered);
        }
    }

    private void answered(@Nullable Response attempt, @Nullable Throwable thrown) {
        Throwable failure = thrown == null ? null : Futures.cause(thrown);
        boolean over = withdrawn || now() >= waitUntil;
        if (attempt != null && attempt.grant() != null) {
            // A grant can be slower to arrive than its lease is long. Asking again starts the lease afresh.
            if (now() < attempt.grant().validUntil()) {
                end(attempt.grant(), null);
            } else if (over) {
                end(null, new StoreUnavailableException("Redis took longer to answer than the lease lasts", null));
            } else {
                pause(0, false, waitUntil);
            }
        } else if (over
                && attempt != null
                && attempt.tie()
                && now() < deadline - context.attemptTimeout().toNanos() / 2) {
            // Somebody must get a free lock, so a tie is broken even after the wait time.
            pause(attempt.pause(), true, deadline);
        } else if (over || isRefusal(failure)) {
            end(null, failure);
        } else if (attempt == null) {
            pause(POLL / 10, true, waitUntil);
        } else {
            if (subscriptions.isEmpty()) {
                subscriptions = releases(() -> {
                    if (!isBehind()) {
                        wake();
                    }
                });
            }
            subscriptions.forEach(Subscription::refresh);
            pause(attempt.pause(), attempt.backOff(), waitUntil);
        }
    }

    /** Whether asking again would not help. */
    private static boolean isRefusal(@Nullable Throwable failure) {
        return failure instanceof SetupException || (failure != null && failure.getClass() == DistlockException.class);
    }

    private void pause(long time, boolean backOff, long latest) {
        synchronized (this) {
            if (!withdrawn && (backOff || !announced)) {
                state = backOff ? State.BACKING_OFF : State.PAUSED;
                interval = Math.max(time, POLL / 20);
                pause = context.scheduler().at(NEXT_POLL, Math.min(latest, now() + time), this::poll);
                return;
            }
            announced = false;
        }
        ask();
    }

    private void poll() {
        synchronized (this) {
            if (state == State.PAUSED && now() < waitUntil && isBehind()) {
                requireNonNull(pause).cancel(false);
                pause = context.scheduler().at(NEXT_POLL, Math.min(waitUntil, now() + interval), this::poll);
                return;
            }
        }
        resume(true);
    }

    private void resume(boolean forced) {
        synchronized (this) {
            if (state != State.PAUSED && !(forced && state == State.BACKING_OFF)) {
                announced = true;
                return;
            }
            state = State.ASKING;
            announced = false;
            requireNonNull(pause).cancel(false);
        }
        ask();
    }

    private void end(@Nullable Grant grant, @Nullable Throwable failure) {
        synchronized (this) {
            state = State.ENDED;
        }
        subscriptions.forEach(Subscription::cancel);
        ended(grant != null);
        if (failure == null) {
            result.complete(Optional.ofNullable(grant));
        } else {
            result.completeExceptionally(
                    new StoreUnavailableException("The lock could not be taken: " + failure.getMessage(), failure));
        }
    }
}
