package io.github.distlock.internal.lock.commit;

import static java.util.concurrent.CompletableFuture.allOf;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.lock.engine.Acquisition;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The locks that a transaction, with those inside it, keeps for its calls. A later call cannot wait for such a lock in
 * the store, since the transaction would never end. It waits here, for the earlier calls' work, and then re-enters.
 *
 * <p>Invariant: of the calls on one key, only readers work at the same time. A call joins on all its keys at once, so
 * calls wait only for earlier ones, and never in a circle.
 */
public final class KeptLocks {
    private final Map<Name, Key> keys = new HashMap<>();

    /** Two applications on one thread do not share their locks. */
    private record Name(LockEngine engine, LockId id) {}

    private static final class Key {
        CompletableFuture<?> writersEnded = completedFuture(null);
        CompletableFuture<?> allEnded = writersEnded;
        volatile @Nullable Holder holder;
    }

    /** Gives a call its turn. It does not wait for the keys that it has re-entered. */
    public synchronized Turn join(LockEngine engine, LockRequest request, Set<String> entered) {
        Map<String, Key> own = new HashMap<>();
        for (String key : request.keys()) {
            if (!entered.contains(key)) {
                own.put(key, keys.computeIfAbsent(new Name(engine, request.idOf(key)), name -> new Key()));
            }
        }
        return new Turn(request, own);
    }

    /** Completes when the calls so far have left. */
    synchronized CompletableFuture<Void> allEnded() {
        return allOf(keys.values().stream().map(key -> key.allEnded).toArray(CompletableFuture<?>[]::new));
    }

    /** One call's turn among the others. */
    public static final class Turn implements Acquisition.EarlierCalls {

        private final LockRequest request;
        private final Map<String, Key> keys;
        private final CompletableFuture<Void> reached;
        private final CompletableFuture<Void> left = new CompletableFuture<>();

        private Turn(LockRequest request, Map<String, Key> keys) {
            boolean reads = request.type() == LockType.READ;
            this.request = request;
            this.keys = keys;
            this.reached = allOf(keys.values().stream()
                    .map(key -> reads ? key.writersEnded : key.allEnded)
                    .toArray(CompletableFuture<?>[]::new));
            for (Key key : keys.values()) {
                key.allEnded = allOf(key.allEnded, left);
                key.writersEnded = reads ? key.writersEnded : key.allEnded;
            }
        }

        @Override
        public CompletableFuture<Void> ended() {
            return reached;
        }

        @Override
        public Map<String, Holder> enterKept() {
            return Holder.enterAll(request, name -> {
                Key key = keys.get(name);
                return key == null ? null : key.holder;
            });
        }

        /** Offers the call's new holders to the later calls. */
        public void keep(List<Holder> holders) {
            for (Holder holder : holders) {
                Key key = keys.get(holder.key());
                if (key != null) {
                    key.holder = holder;
                }
            }
        }

        @Override
        public void leave() {
            left.complete(null);
        }
    }
}
