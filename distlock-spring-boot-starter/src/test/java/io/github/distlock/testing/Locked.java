package io.github.distlock.testing;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockType;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.transaction.annotation.Transactional;

/** A bean that runs a test's code under the lock on the key "k". */
public class Locked {
    @DistributedLock(key = "'k'", waitTime = "60s")
    public void run(Runnable work) {
        work.run();
    }

    @DistributedLock(key = "'k'", waitTime = "60s")
    @Transactional
    public void transact(Runnable work) {
        work.run();
    }

    @DistributedLock(key = "'k'", waitTime = "60s")
    public <T> CompletableFuture<T> future(Supplier<CompletableFuture<T>> work) {
        return work.get();
    }

    @DistributedLock(key = "'k'", waitTime = "0s")
    public <T> CompletableFuture<T> futureAtOnce(Supplier<CompletableFuture<T>> work) {
        return work.get();
    }

    @DistributedLock(key = "'k'", waitTime = "0s", type = LockType.READ)
    public <T> CompletableFuture<T> readAtOnce(CompletableFuture<T> work) {
        return work;
    }
}
