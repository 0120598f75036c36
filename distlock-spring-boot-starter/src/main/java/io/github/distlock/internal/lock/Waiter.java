package io.github.distlock.internal.lock;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A wish for one key. Its result decides the race between a grant and giving up: whoever fails to complete it with a
 * hold must release that hold.
 */
final class Waiter {

    final CompletableFuture<Optional<Hold>> result = new CompletableFuture<>();
    final LockId id;
    final LockRequest request;
    final String thread;
    final long waitUntil;
    final long deadline;

    Waiter(LockId id, LockRequest request, String thread, long waitUntil, long deadline) {
        this.id = id;
        this.request = request;
        this.thread = thread;
        this.waitUntil = waitUntil;
        this.deadline = deadline;
    }
}
