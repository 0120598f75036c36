package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.CallScope;
import io.github.distlock.internal.Futures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One transaction, imperative or reactive, with the hooks that have joined it.
 *
 * <p>Invariant: it takes hooks until it is sealed, which it is from its last check or its end. Each hook hears of that end once,
 * but a {@link TransactionTally} also hears when the transaction is given up.
 */
public class Transaction {
    private final Kind kind;
    private final boolean readOnly;
    private final Attributes shared;
    private final List<TransactionHook> hooks = new ArrayList<>();

    /** The hooks whose work no savepoint has undone, and how many of them came before each savepoint. */
    private final List<TransactionHook> undoable = new ArrayList<>();

    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>(0);

    private final Attributes attributes = new Attributes();
    private volatile boolean sealed;
    private volatile boolean approved;

    /** Where a transaction runs. */
    public enum Kind {
        THREAD,
        /** In a Reactor context. A cancel can end its caller while it commits. */
        REACTIVE,
        /**
         * A reactive one that blocking code has subscribed to. Nothing can wait for it, so its hooks hear only {@code afterConnect}, {@code beforeCommit},
         * and {@code afterCompletion} if it commits.
         */
        SUBSCRIBED
    }

    Transaction(Kind kind, boolean readOnly, Attributes shared) {
        this.shared = shared;
        this.kind = kind;
        this.readOnly = readOnly;
    }

    /** Innermost first. */
    static Set<TransactionHook> hooksInScope() {
        Set<TransactionHook> found = new LinkedHashSet<>();
        CallScope.all(TransactionHook.Source.class).forEach(source -> found.addAll(source.hooks()));
        CallScope.lasting(TransactionHook.Source.class).forEach(source -> found.addAll(source.hooks()));
        return found;
    }

    public final Kind kind() {
        return kind;
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    /** The name that Spring has for it, or else an empty one. */
    public String name() {
        return "";
    }

    /** Its part on each SQL database that distlock can reach. */
    public List<? extends SqlTransaction> sql() {
        return List.of();
    }

    /** Equal for two that use the same data source or broker, and so cannot both be open on one thread. */
    Object source() {
        return getClass();
    }

    /** Has it find out its {@link #route}. */
    public void followRoute() {}

    /** Where a routing data source has led it, if that is known. */
    @Nullable
    Object route() {
        return null;
    }

    /** Whether both are on the same database or broker, as far as is known. */
    final boolean sharesDataWith(Transaction other) {
        Object route = route();
        Object others = other.route();
        return source().equals(other.source()) && (route == null || others == null || route.equals(others));
    }

    /** For one that has ended: whether the application's callbacks may still be running. */
    boolean isInCallbacks() {
        return false;
    }

    /** Whether its own code has asked for a rollback, as opposed to throwing. */
    boolean isCancelled() {
        return false;
    }

    /** The part in which a statement of this thread would run now. */
    Optional<? extends SqlTransaction> currentSql() {
        return sql().stream().findFirst();
    }

    /** For one that has ended without a commit: whether the commit was sent, and so may have happened after all. */
    final boolean mayHaveCommitted() {
        return approved;
    }

    /** Whether its manager will roll it back in place of the commit. */
    boolean isDoomed() {
        return false;
    }

    /** Whether it has not begun to end. It may be suspended. */
    public boolean isActive() {
        return !sealed;
    }

    /** The state that the outermost transaction shares with those inside it. */
    public final Attributes shared() {
        return shared;
    }

    /** How many {@code NESTED} methods are running in it. */
    public int openSavepoints() {
        return 0;
    }

    /** False if it is too late. */
    public final synchronized boolean register(TransactionHook hook) {
        if (!sealed) {
            hooks.add(hook);
            undoable.add(hook);
        }
        return !sealed;
    }

    public final Attributes attributes() {
        return attributes;
    }

    public final boolean isSealed() {
        return sealed;
    }

    final synchronized void setSavepoint(Object savepoint) {
        if (!undoable.isEmpty()) {
            savepoints.put(savepoint, undoable.size());
        }
    }

    /** A savepoint that is not known came before all the hooks. */
    final synchronized void rollBackTo(Object savepoint) {
        List<TransactionHook> undone =
                undoable.subList(Math.min(savepoints.getOrDefault(savepoint, 0), undoable.size()), undoable.size());
        Collections.reverse(undone);
        undone.forEach(TransactionHook::savepointUndone);
        undone.clear();
    }

    public final synchronized List<TransactionHook> hooks() {
        return List.copyOf(hooks);
    }

    /** All are registered first, so that each hears of the end even if another refuses the transaction. */
    final void begin(Collection<TransactionHook> inScope) {
        List<TransactionHook> joined = inScope.stream().filter(this::register).toList();
        joined.forEach(hook -> hook.afterBegin(this));
        if (!joined.isEmpty()) {
            List<? extends SqlTransaction> parts = sql();
            joined.forEach(hook -> parts.forEach(hook::afterConnect));
        }
    }

    final void prepareCommit() {
        hooks().forEach(hook -> hook.beforeCommit(this));
    }

    final synchronized void seal() {
        sealed = true;
    }

    final CompletableFuture<?> approve() {
        return callAll(hooks(), TransactionHook::approveCommit).thenRun(() -> approved = !isDoomed());
    }

    /** Only the first call tells the hooks. */
    final CompletableFuture<?> complete(boolean committed) {
        List<TransactionHook> waiting;
        synchronized (this) {
            sealed = true;

            waiting = new ArrayList<>(hooks);
            hooks.clear();
        }
        Collections.reverse(waiting);
        return callAll(waiting, hook -> hook.afterCompletion(this, committed));
    }

    /** One that throws does not keep the rest from being called. */
    private static CompletableFuture<?> callAll(
            List<TransactionHook> hooks, Function<TransactionHook, CompletableFuture<?>> step) {
        return CompletableFuture.allOf(hooks.stream()
                .map(hook -> Futures.attempt(() -> step.apply(hook)))
                .toArray(CompletableFuture<?>[]::new));
    }
}
