package io.github.distlock.internal;

import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElement;

/** Puts an entry in the {@link CallScope} of whichever thread a coroutine is about to run on. */
public class CoroutineCallScope extends AbstractCoroutineContextElement implements ThreadContextElement<Runnable> {
    private final Object entry;

    /** Each has a key of its own, so that an inner one does not replace an outer one. */
    public CoroutineCallScope(Object entry) {
        super(new CoroutineContext.Key<CoroutineCallScope>() {});
        this.entry = entry;
    }

    @Override
    public Runnable updateThreadContext(CoroutineContext context) {
        return CallScope.enter(entry);
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Runnable exit) {
        exit.run();
    }
}
