package io.github.distlock.sample.demo;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.stock.UnknownItemException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisException;

/** What a race's buyers were told, and how long each of them waited. */
final class Tally {
    private final long[] nanos;
    private long start = Long.MAX_VALUE;
    private long end = Long.MIN_VALUE;
    private int served;
    private int sold;
    private int failed;
    private int unknown;
    private final Map<String, Integer> errors = new LinkedHashMap<>();

    /**
     * The figures so far.
     *
     * @param unknown those of the failed purchases that may have taken a unit
     * @param errors how many have failed for each reason
     */
    record Figures(
            int served,
            int sold,
            int failed,
            int unknown,
            Map<String, Integer> errors,
            long ordersPerSecond,
            double p99Millis) {}

    Tally(int buyers) {
        this.nanos = new long[buyers];
    }

    void count(BooleanSupplier purchase) {
        long arrived = System.nanoTime();
        try {
            note(arrived, purchase.getAsBoolean(), null);
        } catch (RuntimeException e) {
            note(arrived, false, e);
        }
    }

    synchronized Figures figures() {
        long p99 = Arrays.stream(nanos, 0, served)
                .sorted()
                .skip(served * 99L / 100)
                .findFirst()
                .orElse(0);
        long perSecond = served == 0 ? 0 : SECONDS.toNanos(served) / Math.max(1, end - start);
        return new Figures(served, sold, failed, unknown, new LinkedHashMap<>(errors), perSecond, p99 / 1e6);
    }

    private synchronized void note(long arrived, boolean bought, @Nullable RuntimeException failure) {
        start = Math.min(start, arrived);
        end = System.nanoTime();
        nanos[served++] = end - arrived;
        sold += bought ? 1 : 0;
        if (failure != null) {
            boolean refused = failure instanceof LockBusyException
                    || failure instanceof StoreUnavailableException
                    || failure instanceof UnknownItemException;
            failed++;
            unknown += refused ? 0 : 1;
            errors.merge(reason(failure), 1, Integer::sum);
        }
    }

    /** The exceptions' own messages name keys and instances, which are not for a client. */
    private static String reason(RuntimeException failure) {
        if (failure instanceof LockBusyException) {
            return "the lock stayed busy";
        } else if (failure instanceof LockLostException) {
            return "the lock was lost";
        } else if (failure instanceof UnknownItemException) {
            return "the item is gone";
        } else if (failure instanceof StoreUnavailableException) {
            return "the store was not available";
        }
        return failure instanceof OutcomeUnknownException || failure instanceof RedisException
                ? "the store did not answer"
                : failure.getClass().getSimpleName();
    }
}
