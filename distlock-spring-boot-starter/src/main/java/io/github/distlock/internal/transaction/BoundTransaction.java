package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transaction that belongs to the thread that began it. */
abstract class BoundTransaction extends Transaction {
    /** Innermost first. Concurrent, since JTA may end a transaction on another thread. */
    private static final ThreadLocal<Deque<BoundTransaction>> OF_THREAD =
            ThreadLocal.withInitial(ConcurrentLinkedDeque::new);

    private final Deque<BoundTransaction> ofThread = OF_THREAD.get();

    BoundTransaction(boolean readOnly) {
        super(
                Kind.THREAD,
                readOnly,
                Optional.ofNullable(innermost()).map(Transaction::shared).orElseGet(Attributes::new));
    }

    /** Those of this thread, innermost first. */
    static <T extends BoundTransaction> Stream<T> all(Class<T> type) {
        return OF_THREAD.get().stream().filter(type::isInstance).map(type::cast);
    }

    static @Nullable BoundTransaction innermost() {
        return OF_THREAD.get().peek();
    }

    /** Whether a write on this thread may be part of it now. */
    abstract boolean isOpen();

    /** False for a message broker's, for example. */
    abstract boolean isOnDatabase();

    final void bind() {
        ofThread.push(this);
    }

    final void unbind() {
        ofThread.remove(this);
    }
}
