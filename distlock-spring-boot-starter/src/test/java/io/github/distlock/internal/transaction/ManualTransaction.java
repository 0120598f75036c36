package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import java.util.concurrent.CompletableFuture;

/** A transaction whose steps a test takes itself. */
public final class ManualTransaction extends Transaction {
    public ManualTransaction() {
        super(Kind.THREAD, false, new Attributes());
    }

    public CompletableFuture<?> check() {
        return approve();
    }

    public void end(boolean committed) {
        complete(committed);
    }
}
