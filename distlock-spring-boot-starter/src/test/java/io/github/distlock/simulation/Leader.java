package io.github.distlock.simulation;

import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.leader.Candidate;
import io.github.distlock.lock.LockOptions;

/** A real candidate, whose work is simulated: it ends by itself, or some time after its interrupt. */
final class Leader implements Candidate.Term {

    final Instance instance;
    final Candidate candidate;

    /** Null between terms. */
    DefaultLockHandle handle;

    boolean standing;
    boolean interrupted;

    private final World world;

    Leader(World world, Instance instance, LockOptions options) {
        this.world = world;
        this.instance = instance;
        this.candidate = new Candidate(instance.engine, instance.engine.request(options, "leader"), this);
    }

    void stand() {
        standing = !instance.isShutDown();
        if (standing) {
            candidate.stand();
        }
    }

    void standDown() {
        world.record("stands down", this);
        standing = false;
        candidate.standDown();
    }

    @Override
    public Runnable start(LockedCall call, Runnable returned) {
        if (handle != null || !standing) {
            throw new AssertionError("A term began beside another, or after its candidate had stood down: " + this);
        }
        world.record("leads", this);
        DefaultLockHandle term = call.handle().begin();
        handle = term;
        interrupted = false;
        Runnable end = () -> {
            if (term.equals(handle)) {
                handle = null;
                returned.run();
            }
        };
        if (world.oneIn(3)) {
            instance.jvm.later(world.upTo(200), end);
        }
        return () -> {
            if (term.equals(handle)) {
                world.record(standing ? "deposed" : "interrupted", this);
                interrupted = true;
                instance.jvm.later(world.upTo(world.oneIn(4) ? 500 : 3), end);
            }
        };
    }

    @Override
    public String toString() {
        return instance.name + ".leader";
    }
}
