package io.github.distlock.lock;

/** What an annotated call does when its lock stays busy. An unreachable store is never treated as busy. */
public enum OnBusy {
    /** Throws {@link LockBusyException}. */
    THROW,
    /** Returns null, or an empty {@code Optional}, future, {@code Mono} or {@code Flux}. */
    SKIP
}
