package io.github.distlock.internal.transaction;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Tells a transaction's hooks when a rollback to an earlier savepoint has undone their work. */
final class Savepoints {
    private final List<TransactionHook> hooks = new ArrayList<>();

    /** How many hooks came before each savepoint. One that is missing came before all of them. */
    private final IdentityHashMap<Object, Integer> marks = new IdentityHashMap<>(0);

    synchronized void add(TransactionHook hook) {
        hooks.add(hook);
    }

    synchronized void set(Object savepoint) {
        if (!hooks.isEmpty()) {
            marks.put(savepoint, hooks.size());
        }
    }

    synchronized void rollBackTo(Object savepoint) {
        List<TransactionHook> undone =
                hooks.subList(Math.min(marks.getOrDefault(savepoint, 0), hooks.size()), hooks.size());
        undone.forEach(TransactionHook::savepointUndone);
        undone.clear();
    }
}
