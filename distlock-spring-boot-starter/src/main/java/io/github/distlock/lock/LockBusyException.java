package io.github.distlock.lock;

import io.github.distlock.DistlockException;
import java.util.List;

/** Someone else held the lock for the whole wait. The protected code did not run. The message names the holder's instance. */
public class LockBusyException extends DistlockException {

    private static final long serialVersionUID = 1L;

    private final List<String> keys;

    public LockBusyException(String message) {
        this(message, List.of());
    }

    public LockBusyException(String message, List<String> keys) {
        super(message);
        this.keys = List.copyOf(keys);
    }

    /** All the keys that the call asked for, without the prefix. */
    public List<String> keys() {
        return keys;
    }
}
