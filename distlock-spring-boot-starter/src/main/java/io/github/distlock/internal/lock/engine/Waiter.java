package io.github.distlock.internal.lock.engine;

import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A call that waits for one key.
 *
 * <p>Invariant: its state only moves forward, and it ends once. That decides the race between a grant and giving up:
 * whoever cannot end the waiter with a holder must release that holder.
 */
final class Waiter {

    /** In the order in which they are reached. A waiter may skip any of them but the last. */
    enum State {
        NEW,
        /** It is behind another waiter in the local queue. */
        QUEUED,
        /** Its owner is asking the store. */
        ASKING,
        ENDED
    }

    private final CompletableFuture<Optional<Holder>> outcome = new CompletableFuture<>();
    private final long number;
    private final LockId id;
    private final LockRequest request;
    private final Wait terms;
    private volatile String rival = "";
    private State state = State.NEW;
    private Runnable exit = () -> {};

    /** @param number one that no other waiter of the engine has */
    Waiter(long number, LockId id, LockRequest request, Wait terms) {
        this.number = number;
        this.id = id;
        this.request = request;
        this.terms = terms;
    }

    long number() {
        return number;
    }

    LockId id() {
        return id;
    }

    LockRequest request() {
        return request;
    }

    Wait terms() {
        return terms;
    }

    /** The listener gets the holder, or empty if the lock stayed busy, or else the failure. */
    void whenEnded(BiConsumer<Optional<Holder>, @Nullable Throwable> listener) {
        outcome.whenComplete(listener);
    }

    /** Whether it has ended, other than in a failure. */
    boolean isAnswered() {
        return outcome.isDone() && !outcome.isCompletedExceptionally();
    }

    /** Null unless it has ended with one. */
    @Nullable
    Holder holder() {
        return isAnswered() ? outcome.join().orElse(null) : null;
    }

    /** Null unless it has ended in one. */
    @Nullable
    Throwable failure() {
        return outcome.handle((holder, failure) -> failure).getNow(null);
    }

    /** If it has ended with no holder, the owner that had the key. Blank if the store named none. */
    String rival() {
        return rival;
    }

    void endRefused(String rival) {
        this.rival = rival;
        end(Optional.empty());
    }

    /** False if it had already ended. */
    boolean end(Optional<Holder> holder) {
        return moveTo(State.ENDED, () -> outcome.complete(holder), () -> {});
    }

    void fail(Throwable failure) {
        moveTo(State.ENDED, () -> outcome.completeExceptionally(failure), () -> {});
    }

    /** @param stop stops the work of that state. It runs when the waiter leaves the state, or now if it has passed it. */
    void enter(State next, Runnable stop) {
        if (!moveTo(next, () -> {}, stop)) {
            stop.run();
        }
    }

    /** The one transition. It does nothing, and returns false, if the waiter is already that far. */
    private boolean moveTo(State next, Runnable onEntry, Runnable onExit) {
        Runnable left;
        synchronized (this) {
            if (next.compareTo(state) <= 0) {
                return false;
            }
            left = exit;
            exit = onExit;
            state = next;
        }
        onEntry.run();
        left.run();
        return true;
    }
}
