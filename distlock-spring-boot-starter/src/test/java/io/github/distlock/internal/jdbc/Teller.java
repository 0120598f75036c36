package io.github.distlock.internal.jdbc;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.OnBusy;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Runs a test's code under each combination of attributes. */
class Teller {
    @DistributedLock(key = "#keys", waitTime = "60s")
    @Transactional
    public <T> T fenced(Object keys, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s", fenced = false)
    @Transactional
    public <T> T unfenced(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s")
    @Transactional(readOnly = true)
    public <T> T read(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public <T> T fencedApart(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s")
    public <T> T withNoTransaction(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s")
    public <T> CompletableFuture<T> later(String key, Function<LockHandle, CompletableFuture<T>> work) {
        return work.apply(LockContext.current());
    }

    @DistributedLock(key = "#key", waitTime = "0s")
    @Transactional
    public <T> T hasty(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "0s")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public <T> T hastyApart(String key, Supplier<T> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "0s", onBusy = OnBusy.SKIP)
    @Transactional
    public <T> T skipping(String key, Supplier<T> work) {
        return work.get();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc", unless = "#result < 0")
    @Transactional
    public long pay(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc", waitTime = "60s")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public long payApart(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc")
    @Transactional(propagation = Propagation.NESTED)
    public long payNested(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc")
    public long payWithNoTransaction(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "redis")
    @Transactional
    public long payOnRedis(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc")
    @DistributedLock(key = "'k'", waitTime = "60s")
    @Transactional
    public long payFenced(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#amount", store = "jdbc")
    @DistributedLock(key = "'k'", waitTime = "0s", onBusy = OnBusy.SKIP)
    public Long payOrSkip(String key, long amount, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#key", unless = "#result < 0")
    @Transactional
    public long declared(String key, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#key", unless = "#result < 0", waitTime = "60s")
    public long bare(String key, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "pay", key = "#key", fingerprint = "#key")
    @Transactional(readOnly = true)
    public long reading(String key, Callable<Long> work) throws Exception {
        return work.call();
    }

    @Idempotent(name = "open", key = "#key", fingerprint = "#key", store = "jdbc")
    @Transactional
    public Account open(String key, Supplier<Account> work) {
        return work.get();
    }

    @DistributedLock(key = "#key", waitTime = "60s")
    @Transactional(isolation = Isolation.REPEATABLE_READ)
    public <T> T repeatable(String key, Supplier<T> work) {
        return work.get();
    }
}
