package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.lock.LockOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Takes and releases single keys, and never blocks. A {@link Waiter} queues, asks the store and becomes the {@link
 * Holder} of a {@link Lease}. docs/architecture.md has a diagram of their states.
 *
 * <p>Invariant: every grant ends in a release, also when its waiter has given up or its lease was lost.
 */
public final class LockEngine {
    public static final Timer NEXT_WAITER = new Timer("the next local waiter may ask the store");

    /** How long at most the next local waiter holds back after a release, so that another instance goes first. */
    private static final long COURTESY = MILLISECONDS.toNanos(2);

    private static final CompletableFuture<?> AT_ONCE = completedFuture(true);

    private final LockStores stores;
    private final LockProperties settings;
    private final LockNames names;
    private final OwnerIds ids;
    private final Scheduler scheduler;
    private final Telemetry telemetry;
    private final LocalQueues queues = new LocalQueues();
    private final Watchdog watchdog;
    private final AtomicLong numbers = new AtomicLong();
    private final Map<Long, Waiter> waiters = new ConcurrentHashMap<>();

    public LockEngine(
            LockStores stores,
            LockProperties settings,
            LockNames names,
            OwnerIds ids,
            Scheduler scheduler,
            Telemetry telemetry) {
        this.stores = stores;
        this.settings = settings;
        this.names = names;
        this.ids = ids;
        this.scheduler = scheduler;
        this.telemetry = telemetry;
        this.watchdog = new Watchdog(stores::get, settings, scheduler);
    }

    /** The request of a call that this thread is making. */
    public LockRequest request(LockOptions options, String method) {
        return names.name(terms(options, method), options.getKeys());
    }

    /** Fills in the defaults, and throws {@link IllegalArgumentException} for what cannot be honoured. {@link #names} makes a request of it. */
    public LockRequest terms(LockOptions options, String method) {
        LockRequest request = settings.fillIn(options, method);
        stores.get(request.store()).unsupported(request).ifPresent(attribute -> {
            throw new IllegalArgumentException("the " + request.store() + " store does not support " + attribute);
        });
        return request;
    }

    /** The acquisition of all the request's keys, which has yet to be started. */
    public Acquisition acquisition(LockRequest request) {
        return new Acquisition(this, request, ids, settings.attemptTimeout());
    }

    public LockNames names() {
        return names;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public LockProperties properties() {
        return settings;
    }

    Telemetry.Span observe(String activity, LockRequest request) {
        return telemetry.start(activity, request.method(), request.store());
    }

    Waiter newWaiter(String key, LockRequest request, Wait terms) {
        return new Waiter(numbers.incrementAndGet(), request.idOf(key), request, terms);
    }

    int keysAtOnce(LockRequest request) {
        return stores.get(request.store()).keysAtOnce();
    }

    /** Whether a caller of this instance has the key or waits for it, as far as the local queues know. */
    boolean isWanted(String key, LockRequest request) {
        return queues.has(request.idOf(key));
    }

    /** Starts the waiter on its way. */
    void take(Waiter waiter) {
        waiters.put(waiter.number(), waiter);
        waiter.whenEnded((holder, failure) -> waiters.remove(waiter.number()));
        LockRequest request = waiter.request();
        Wait terms = waiter.terms();
        if (terms.tentative() && request.queuesLocally()) {
            queues.joinIfEmpty(waiter);
        }
        if (terms.tentative() || !request.queuesLocally() || scheduler.now() >= terms.until() || queues.join(waiter)) {
            ask(waiter);
            return;
        }
        // Asking at the end tells a busy lock from a store that is down.
        Future<?> timeUp = scheduler.at(Timer.WAIT_TIME, terms.until(), () -> {
            if (queues.leaveFromBehind(waiter)) {
                ask(waiter);
            }
        });
        waiter.enter(Waiter.State.QUEUED, () -> {
            timeUp.cancel(false);
            // A hand-off has taken it out already, and the queues' monitor is what a hot key contends for.
            if (!waiter.isAnswered()) {
                queues.leaveFromBehind(waiter);
            }
        });
    }

    private void ask(Waiter waiter) {
        Wait terms = waiter.terms();
        Owner owner;
        CompletableFuture<Optional<Owner.Grant>> answer;
        try {
            owner = store(waiter.id()).newOwner(waiter.id().storedName(), waiter.request());
            answer = owner.acquire(terms.tentative() ? scheduler.now() : terms.until(), terms.deadline());
        } catch (RuntimeException | Error e) {
            waiter.fail(e);
            leaveFrontSoon(waiter);
            return;
        }
        answer.whenComplete((grant, failure) -> {
            if (failure == null && grant.isPresent()) {
                granted(waiter, owner, grant.get());
                return;
            }
            if (failure == null || (terms.tentative() && scheduler.now() < terms.until())) {
                waiter.endRefused(owner.rival());
            } else {
                waiter.fail(Futures.cause(failure));
            }
            leaveFrontSoon(waiter);
        });
        waiter.enter(Waiter.State.ASKING, owner::withdraw);
    }

    /** On the timer, or a store that fails at once would work through the whole queue on one stack. */
    private void leaveFrontSoon(Waiter waiter) {
        if (queues.isFront(waiter)) {
            scheduler.after(NEXT_WAITER, 0, () -> leaveFront(waiter));
        }
    }

    private void granted(Waiter waiter, Owner owner, Owner.Grant grant) {
        LockRequest request = waiter.request();
        Lease lease = new Lease(waiter, owner, grant, scheduler);
        watchdog.watch(lease);
        lease.whenLost(() -> {
            watchdog.forget(lease);
            leaveFront(waiter);
            countLoss(request);
        });
        owner.onLost(() -> lease.lose("the session with the store ended"));
        if (request.shared()) {
            leaveFront(waiter);
        }
        give(lease, waiter, AT_ONCE);
    }

    private void give(Lease lease, Waiter waiter, CompletableFuture<?> turn) {
        Holder holder = lease.nextHolder(waiter, turn);
        if (!waiter.end(Optional.of(holder))) {
            release(holder);
        }
    }

    /** Takes one handle off a holder, and tells whether the lock was held until now. Never fails. */
    CompletableFuture<Boolean> release(Holder holder) {
        Lease lease = holder.lease();
        if (!holder.leave()) {
            return completedFuture(lease.isHeld());
        }
        boolean held = lease.isHeld();
        if (holder.passTurn()) {
            return completedFuture(held);
        } else if (!holder.turn().isDone()) {
            holder.turn().thenRun(() -> passOn(holder));
            return completedFuture(held);
        }
        return passOn(holder);
    }

    /** Whether the holder would hand its lease to a local waiter if it ended now. */
    public boolean wouldHandOff(Holder holder) {
        return holder.lease().mayHandOff(holder, settings.handoffWindow())
                && queues.hasNext(holder.id(), LockRequest::allowsHandOff);
    }

    /** Makes the next waiter a holder before this one has ended, if it takes a head start. It must then wait for its {@link Holder#turn}. */
    public void giveHeadStart(Holder holder) {
        Waiter next = holder.isLast() && holder.lease().mayHandOff(holder, settings.handoffWindow())
                ? queues.takeNext(holder.id(), LockRequest::takesHeadStart)
                : null;
        if (next != null) {
            give(holder.lease(), next, holder.promiseTurn());
        }
    }

    private CompletableFuture<Boolean> passOn(Holder holder) {
        Lease lease = holder.lease();
        Waiter next = lease.mayHandOff(holder, settings.handoffWindow())
                ? queues.takeNext(lease.id(), LockRequest::allowsHandOff)
                : null;
        if (next != null) {
            give(lease, next, AT_ONCE);
            return completedFuture(true);
        }
        return lease.release(holder.timeToKeep(scheduler.now()))
                .map(answer -> answer.thenApply(how -> released(lease, holder.request(), how)))
                .orElseGet(() -> completedFuture(false));
    }

    private boolean released(Lease lease, LockRequest request, Owner.Release how) {
        watchdog.forget(lease);
        Runnable letNextAsk = () -> leaveFront(lease.asker());
        if (how == Owner.Release.AWAITED && queues.hasNext(lease.id(), any -> true)) {
            scheduler.after(NEXT_WAITER, COURTESY, letNextAsk);
            lease.afterSuccessor(letNextAsk);
        } else {
            letNextAsk.run();
        }
        if (how == Owner.Release.NOT_HELD) {
            countLoss(request);
        }
        return how != Owner.Release.NOT_HELD;
    }

    /** Does nothing unless the waiter is at the front of its queue. */
    private void leaveFront(Waiter waiter) {
        Waiter next = queues.leaveFront(waiter);
        if (next != null) {
            ask(next);
        }
    }

    /** The options' keys in their store. */
    public List<LockId> lockIds(LockOptions options) {
        LockRequest request = request(options, Telemetry.TEMPLATE);
        return request.keys().stream().map(request::idOf).toList();
    }

    /** The ids of the key's holders on every instance. It does not bring the store into use. */
    public CompletableFuture<List<String>> holders(LockId id) {
        return stores.get(id.store()).holders(id.storedName());
    }

    /** Takes the key from this owner, or with null from whoever holds it. Tells whether it took it from anyone. */
    public CompletableFuture<Boolean> forceRelease(LockId id, @Nullable String owner) {
        List<Lease> own = watchdog.leases().stream()
                .filter(lease -> id.equals(lease.id())
                        && (owner == null || owner.equals(lease.owner().id())))
                .toList();
        // Only afterwards, or the next waiter could be granted first and then be the one who is released.
        return store(id)
                .forceRelease(id.storedName(), owner)
                .whenComplete((freed, failure) -> own.forEach(lease -> lease.lose("it was released by force")));
    }

    /** Tells the waiters and holders that are left. Their locks are not released, since their code may still be running. */
    public void shutDown() {
        waiters.values()
                .forEach(
                        waiter -> waiter.fail(new StoreUnavailableException("The application is shutting down", null)));
        watchdog.leases().forEach(lease -> lease.lose("the application is shutting down"));
    }

    /** A live view of who holds and who waits. */
    public LockUsage usage() {
        return new LockUsage(waiters.values(), watchdog.leases(), queues, scheduler);
    }

    private LockStore store(LockId id) {
        return stores.use(id.store());
    }

    private void countLoss(LockRequest request) {
        telemetry.count("distlock.lock.losses", request.method(), request.store());
    }
}
