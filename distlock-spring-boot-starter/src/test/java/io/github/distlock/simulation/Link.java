package io.github.distlock.simulation;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The way from one instance to one server. */
interface Link {

    /** Runs an operation on the server, at most once unless it is repeatable. */
    <T> CompletableFuture<T> call(Supplier<T> operation, boolean repeatable, long deadline);

    /** Brings an announcement to the instance. */
    void announce(Runnable listener);
}
