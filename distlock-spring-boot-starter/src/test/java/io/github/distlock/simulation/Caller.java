package io.github.distlock.simulation;

import static java.time.Duration.ofMillis;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.jpa.JpaProperties;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.ManualTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.lock.LockInterruptedException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One simulated call: it waits for its lock, works, perhaps re-enters or commits, and ends. */
final class Caller {

    final Instance instance;
    final LockRequest request;
    /** The calls that share their locks by re-entry, or in one transaction, have the same first call. */
    final Caller first;

    long startedAt;
    DefaultLockHandle handle;
    boolean toldOfLoss;

    private final World world;
    private final Guarantees guarantees;
    private final LockOptions options;
    private LockedCall call;
    private boolean ended;

    Caller(World world, Guarantees guarantees, Instance instance, LockOptions options, String name, Caller first) {
        this.world = world;
        this.guarantees = guarantees;
        this.instance = instance;
        this.options = options;
        this.request = instance.engine.request(options, name);
        this.first = first == null ? this : first;
    }

    void start() {
        if (instance.isShutDown()) {
            return;
        }
        if (world.strikes(World.Fault.INTERRUPT, 12, this)) {
            startInterrupted();
        } else if (world.oneIn(4)) {
            startInTransaction();
        } else {
            acquire(Map.of(), null, List.of(), () -> {});
        }
    }

    private void startInterrupted() {
        Thread.currentThread().interrupt();
        try {
            new BlockingLocks(instance.engine, Transactions.NONE, new EntityRefresh(new JpaProperties(false)))
                    .begin(request, false, Fencing.NONE);
            guarantees.fail("An interrupted thread got an answer", this);
        } catch (LockInterruptedException expected) {
            guarantees.require(Thread.interrupted(), "The interrupt flag was cleared", this);
        }
    }

    /** The transaction keeps the lock after the call, a second call may share it, and then it commits. */
    private void startInTransaction() {
        Attributes kept = new Attributes();
        ManualTransaction transaction = new ManualTransaction();
        Caller second = world.oneIn(2) ? again(options) : null;
        Runnable commit = () -> commit(transaction, second);
        acquire(
                Map.of(),
                kept,
                List.of(transaction),
                second == null ? commit : () -> second.acquire(Map.of(), kept, List.of(transaction), commit));
    }

    private void commit(ManualTransaction transaction, Caller second) {
        long askedAt = world.time.now();
        transaction.check().whenComplete((checked, refusal) -> {
            if (refusal == null) {
                Stream.of(this, second)
                        .filter(each -> each != null && each.handle != null)
                        .forEach(each -> guarantees.committed(each, askedAt));
            } else {
                world.record("commit refused", this);
            }
            instance.jvm.later(world.upTo(3), () -> transaction.end(refusal == null));
        });
    }

    private void acquire(Map<String, Holder> entered, Attributes kept, List<Transaction> open, Runnable then) {
        startedAt = world.time.now();
        guarantees.waits(this);
        call = new LockedCall(instance.engine, request, entered, kept);
        call.acquisition().whenComplete((granted, failure) -> {
            guarantees.answered(this, granted, failure);
            instance.jvm.later(world.upTo(1), () -> {
                if (failure == null && granted.isPresent() && !ended) {
                    work(open, then);
                } else {
                    then.run();
                }
            });
        });
        if (world.strikes(World.Fault.INTERRUPT, 8, this)) {
            instance.jvm.later(world.upTo(world.oneIn(2) ? 3 : 200), () -> giveUp(handle == null));
        } else if (world.strikes(World.Fault.CANCEL, 6, this)) {
            instance.jvm.later(world.upTo(world.oneIn(2) ? 3 : 200), () -> giveUp(true));
        }
    }

    /** An interrupt ends only a wait. A subscriber may also cancel the work. */
    private void giveUp(boolean takesEffect) {
        if (takesEffect) {
            ended = true;
            guarantees.leaves(this);
            call.abandon();
        }
    }

    private void work(List<Transaction> open, Runnable then) {
        handle = call.begin();
        handle.onLost(() -> toldOfLoss = true);
        call.join(open);
        guarantees.works(this);
        Runnable finish = () -> instance.jvm.later(world.upTo(world.oneIn(6) ? 700 : 4), () -> finish(then));
        if (first == this && open.isEmpty() && world.oneIn(4)) {
            Caller inner = again(world.oneIn(2) ? options.minHoldTime(ofMillis(80)) : options);
            Map<String, Holder> own =
                    handle.holders().stream().collect(Collectors.toMap(Holder::key, holder -> holder));
            inner.acquire(Holder.enterAll(inner.request, own::get), null, List.of(), finish);
        } else {
            finish.run();
        }
    }

    private void finish(Runnable then) {
        guarantees.leaves(this);
        boolean knows = toldOfLoss && !ended;
        call.finish(null).thenAccept(ending -> {
            world.record(ending == null ? "ended" : "ended in a loss", this);
            guarantees.require(
                    !knows || ending instanceof LockLostException, "A call that lost its lock kept its result", this);
            instance.jvm.offload(then);
        });
    }

    private Caller again(LockOptions with) {
        return new Caller(world, guarantees, instance, with, request.method() + "'", this);
    }

    @Override
    public String toString() {
        return instance.name + "." + request.method() + " (" + options + ")";
    }
}
