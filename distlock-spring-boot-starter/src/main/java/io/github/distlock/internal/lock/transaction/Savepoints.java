package io.github.distlock.internal.lock.transaction;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Tells those who did work in a transaction when a rollback to an earlier savepoint has undone it. */
public final class Savepoints {

    private final List<Runnable> undos = new ArrayList<>(0);

    /** How much work came before each savepoint. One that is missing came before all of it. */
    private final IdentityHashMap<Object, Integer> marks = new IdentityHashMap<>(0);

    public synchronized void onUndo(Runnable undo) {
        undos.add(undo);
    }

    synchronized void set(Object savepoint) {
        if (!undos.isEmpty()) {
            marks.put(savepoint, undos.size());
        }
    }

    synchronized void rollBackTo(Object savepoint) {
        List<Runnable> undone = undos.subList(Math.min(marks.getOrDefault(savepoint, 0), undos.size()), undos.size());
        undone.forEach(Runnable::run);
        undone.clear();
    }
}
