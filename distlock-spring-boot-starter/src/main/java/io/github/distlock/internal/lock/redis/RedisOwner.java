package io.github.distlock.internal.lock.redis;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.redis.Subscription;
import io.github.distlock.lock.LockType;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An owner on one Redis deployment. Each attempt has the current time in its id, so a holder's id tells when it was granted.
 *
 * <p>Invariant: the id changes only while no attempt under it can have the lock, or get it later.
 */
final class RedisOwner extends PollingOwner {
    private static final Timer NEXT_IN_LINE = new Timer("the next waiter of a queue asks");

    private final String name;
    private final String serial;
    private final LockServer server;
    private final LockRequest request;
    private final Tickets tickets;
    private final boolean queues;
    private volatile String id = "";
    private volatile String rival = "";
    private volatile Tickets.@Nullable Ticket ticket;
    private volatile boolean mayHold;
    private volatile boolean mayArriveLate;
    private volatile Optional<CompletableFuture<Void>> successorReleased = Optional.empty();

    RedisOwner(String name, LockRequest request, LockServer server, Tickets tickets, StoreContext context) {
        super(context);
        this.name = name;
        this.serial = context.ids().newSerial();
        this.request = request;
        this.server = server;
        this.tickets = tickets;
        this.queues = request.type() == LockType.FAIR || request.type() == LockType.WRITE;
    }

    @Override
    protected CompletableFuture<Response> attempt(boolean waits, long deadline) {
        if (!mayHold && !mayArriveLate) {
            id = context().ids().stamp(serial);
        }
        long askedAt = now();
        Tickets.Ticket own = ticket;
        List<String> behind = own == null ? List.of() : tickets.dueToBeKept(name, askedAt);
        if (!behind.isEmpty()) {
            server.keepPlaces(name, behind);
        }
        return server.acquire(name, id, request, own == null ? 0 : own.number(), waits, deadline)
                .handle((answer, failure) -> {
                    mayArriveLate |= LockServer.mayArriveLate(answer, failure);
                    if (failure != null) {
                        mayHold |= !(Futures.cause(failure) instanceof StoreUnavailableException);
                        throw Futures.rethrow(failure);
                    }
                    if (answer.granted()) {
                        mayHold = true;
                        return Response.granted(
                                LockServer.grant(answer.value(), answer.place(), askedAt + request.firstLease()));
                    }
                    rival = answer.holder();
                    if (own == null && answer.place() > 0) {
                        Tickets.Ticket drawn = new Tickets.Ticket(answer.place(), serial, !queues, this::wake);
                        tickets.add(name, drawn, askedAt);
                        ticket = drawn;
                    }
                    if (ticket != null) {
                        tickets.noteRefusal(name);
                    }
                    return Response.busy(answer.value());
                });
    }

    @Override
    protected List<Subscription> releases(Runnable listener) {
        return List.of(server.releases(name, listener));
    }

    @Override
    protected boolean isBehind() {
        Tickets.Ticket own = ticket;
        return own != null && !tickets.isFirst(name, own);
    }

    @Override
    protected void ended(boolean granted) {
        Tickets.Ticket own = ticket;
        boolean hasPlace = queues && own != null;
        if (!granted && (mayHold || hasPlace)) {
            server.releaseInTheEnd(name, id, 0, queues);
        }
        if (!granted && mayArriveLate) {
            server.releaseLateArrivals(name, id, 0);
        }
        if (own != null) {
            // On the timer, or waiters that all end at once would do so on one stack.
            tickets.remove(name, own, granted)
                    .forEach(next -> context().scheduler().after(NEXT_IN_LINE, 0, next.wake()));
        }
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String rival() {
        return rival;
    }

    @Override
    public CompletableFuture<OptionalLong> renew(long lease) {
        return renewTogether(server, List.of(this), lease, now()).get(0);
    }

    /** As {@link #renew} for each of the owners, in one request. */
    static List<CompletableFuture<OptionalLong>> renewTogether(
            LockServer server, List<RedisOwner> owners, long lease, long askedAt) {
        CompletableFuture<List<Boolean>> answers = server.renew(
                owners.stream().map(owner -> owner.name).toList(),
                owners.stream().map(owner -> owner.id).toList(),
                lease);
        return IntStream.range(0, owners.size())
                .mapToObj(i -> answers.thenApply(
                        held -> held.get(i) ? OptionalLong.of(askedAt + lease) : OptionalLong.empty()))
                .toList();
    }

    @Override
    public void afterSuccessor(Runnable listener) {
        // The subscription lingers, so the successor sees that we wait, and gives way in turn.
        Subscription subscription = server.releases(name, () -> {});
        subscription.refresh();
        subscription.cancel();
        successorReleased.ifPresent(released -> released.thenRun(listener));
    }

    @Override
    public CompletableFuture<Release> release(long keep) {
        // Asked before sending: the first message from now is our own release, and the second the successor's.
        successorReleased = server.secondRelease(name);
        return server.release(name, id, request, keep).handle((how, failure) -> {
            if (mayArriveLate) {
                server.releaseLateArrivals(name, id, keep);
            }
            return failure == null ? how : Release.DONE;
        });
    }
}
