package io.github.distlock.lock;

import java.util.List;

/**
 * Finds who holds a lock, and frees one that is stuck. It asks the store, so it works from any instance. Of the options, only
 * the keys and the store count. Both methods throw {@link io.github.distlock.StoreUnavailableException} when the store does
 * not answer.
 */
public interface LockAdmin {

    /** The holders of each key in turn, oldest first. A lock that is kept for its minimum hold still has its holder. */
    List<LockHolder> holders(LockOptions options);

    /**
     * Takes the keys from this owner and from nobody else, and tells whether it still had any. Its code is not stopped: it sees
     * a loss at its next renewal, commit or release.
     *
     * @param owner a {@link LockHolder#owner()}
     * @throws io.github.distlock.OutcomeUnknownException if the answer was lost; the call is safe to repeat
     */
    boolean forceRelease(LockOptions options, String owner);
}
