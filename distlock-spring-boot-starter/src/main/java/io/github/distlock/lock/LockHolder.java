package io.github.distlock.lock;

import java.time.Instant;
import java.util.Optional;

/**
 * Someone who has a lock, as the store knows them. Threads that hand one grant on count as one holder.
 *
 * @param key the key, without the prefix
 * @param owner what {@link LockAdmin#forceRelease} takes; no later holder has the same one, unless it is the same thread
 *     under Redisson's own lock
 * @param instance the holder's {@code distlock.instance-name}, or {@code unknown} for another library
 * @param since when it got the lock, by its own clock; empty if its instance is unknown
 */
public record LockHolder(String key, String owner, String instance, Optional<Instant> since) {}
