package io.github.distlock.internal.lock.redis;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.LockRequest;
import io.github.distlock.internal.redis.Subscriptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One owner's claim on one Redis deployment. */
final class RedisClaim extends PollingClaim {

    final String name;
    final String owner;

    private final LockScripts scripts;
    private final LockRequest request;
    private final Tickets tickets;
    private final boolean queues;
    private volatile long ticket;
    private volatile boolean mayHaveLeftSomething;
    private volatile Optional<CompletableFuture<Void>> successorReleased = Optional.empty();

    RedisClaim(
            String name,
            LockRequest request,
            LockScripts scripts,
            Tickets tickets,
            Duration attemptTimeout,
            Scheduler scheduler) {
        super(attemptTimeout, scheduler);
        this.name = name;
        this.owner = scripts.newOwner();
        this.request = request;
        this.scripts = scripts;
        this.tickets = tickets;
        this.queues = request.type() == LockType.FAIR || request.type() == LockType.WRITE;
    }

    @Override
    protected CompletableFuture<Attempt> attempt(boolean waits, long deadline) {
        long askedAt = scheduler.now();
        return scripts.acquire(name, owner, request, ticket, waits, deadline).handle((answer, failure) -> {
            if (failure != null) {
                mayHaveLeftSomething |= !(Futures.cause(failure) instanceof StoreUnavailableException);
                throw Futures.rethrow(failure);
            }
            if (answer.granted()) {
                mayHaveLeftSomething = true;
                return Attempt.granted(new Grant(
                        answer.value() * LockScripts.TOKENS_PER_GRANT,
                        LockScripts.TOKENS_PER_GRANT - 1,
                        (int) answer.place(),
                        askedAt + request.firstLease()));
            }
            if (ticket == 0 && answer.place() > 0) {
                ticket = answer.place();
                if (queues) {
                    mayHaveLeftSomething = true;
                    tickets.add(name, ticket);
                }
            }
            return Attempt.busy(answer.value());
        });
    }

    @Override
    protected List<Subscriptions.Subscription> releases(Runnable listener) {
        return List.of(scripts.releases(name, () -> {
            if (!queues || tickets.isFirst(name, ticket)) {
                listener.run();
            }
        }));
    }

    @Override
    protected void ended(boolean granted) {
        if (queues && ticket > 0) {
            tickets.remove(name, ticket);
        }
        if (!granted && mayHaveLeftSomething) {
            scripts.cleanUp(name, owner, queues);
        }
    }

    @Override
    public CompletableFuture<OptionalLong> renew(long lease) {
        return RedisLockStore.renewTogether(scripts, List.of(this), lease, scheduler.now())
                .get(0);
    }

    @Override
    public void afterSuccessor(Runnable listener) {
        // The subscription lingers, so the successor sees that we wait, and gives way in turn.
        Subscriptions.Subscription subscription = scripts.releases(name, () -> {});
        subscription.refresh();
        subscription.cancel();
        successorReleased.ifPresent(released -> released.thenRun(listener));
    }

    @Override
    public CompletableFuture<Release> release(long keep) {
        // Asked before sending: the first message from now is our own release, and the second the successor's.
        successorReleased = scripts.secondRelease(name);
        return scripts.release(name, owner, keep).exceptionally(failure -> Release.DONE);
    }
}
