package io.github.distlock.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.redisson.api.RedissonClient;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;
import org.springframework.util.Assert;

/** One client of a lock library. Each waits up to three seconds, which is the default of both annotations. */
interface Locker {
    /** False if the wait ran out. */
    boolean run(String key, Runnable body) throws InterruptedException;

    /** Threads take the clients and the keys in turn. The run stops if two holders ever overlap. */
    static IntPredicate calls(List<Locker> clients, int keyCount, Runnable body) {
        String name = UUID.randomUUID().toString().substring(0, 8);
        List<String> keys =
                IntStream.range(0, keyCount).mapToObj(i -> name + ":" + i).toList();
        AtomicIntegerArray holders = new AtomicIntegerArray(keyCount);
        return thread -> {
            int key = thread % keyCount;
            try {
                return clients.get(thread % clients.size()).run(keys.get(key), () -> {
                    Assert.state(holders.incrementAndGet(key) == 1, "Two holders overlapped");
                    body.run();
                    holders.decrementAndGet(key);
                });
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    static Locker distlock(Bench bench, Object... parts) {
        Ours bean = bench.app(Ours.class, List.of(parts)).get(Ours.class);
        return orBusy(bean::run, LockBusyException.class);
    }

    static Locker lock4j(Bench bench) {
        return lock4j(bench, bench.redis.port());
    }

    static Locker lock4j(Bench bench, int port) {
        AnnotationConfigApplicationContext context = bench.closing(new AnnotationConfigApplicationContext());
        context.registerBean(RedissonClient.class, () -> bench.redisson(port));
        context.register(Theirs.class, com.baomidou.lock.spring.boot.autoconfigure.LockAutoConfiguration.class);
        context.registerBean(com.baomidou.lock.executor.RedissonLockExecutor.class);
        context.refresh();
        return orBusy(context.getBean(Theirs.class)::run, com.baomidou.lock.exception.LockFailureException.class);
    }

    static Locker rlock(Bench bench, int port) {
        return of(bench.redisson(port)::getLock);
    }

    static Locker springIntegration(Bench bench, int port, RedisLockType mode) {
        RedisLockRegistry registry = new RedisLockRegistry(bench.lettuce(port), "registry");
        registry.setRedisLockType(mode);
        bench.closing(registry::destroy);
        return of(registry::obtain);
    }

    static Locker of(Function<String, Lock> locks) {
        return (key, body) -> {
            Lock lock = locks.apply(key);
            if (!lock.tryLock(3, SECONDS)) {
                return false;
            }
            try {
                body.run();
            } finally {
                lock.unlock();
            }
            return true;
        };
    }

    private static Locker orBusy(BiConsumer<String, Runnable> method, Class<? extends RuntimeException> busy) {
        return (key, body) -> {
            try {
                method.accept(key, body);
                return true;
            } catch (RuntimeException e) {
                if (busy.isInstance(e)) {
                    return false;
                }
                throw e;
            }
        };
    }

    /** With distlock's defaults. */
    class Ours {
        @DistributedLock(key = "'stock:' + #key")
        public void run(String key, Runnable body) {
            body.run();
        }
    }

    /** With lock4j's defaults. */
    @EnableAspectJAutoProxy
    class Theirs {
        @com.baomidou.lock.annotation.Lock4j(keys = "#key")
        public void run(String key, Runnable body) {
            body.run();
        }
    }
}
