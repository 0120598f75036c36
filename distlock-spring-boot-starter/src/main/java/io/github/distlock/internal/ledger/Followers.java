package io.github.distlock.internal.ledger;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.OnceAMinute;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.ledger.books.LedgerTables;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.StockContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/** Runs this instance's followers, and remembers what they have found. Calls that wait share one for each item. */
final class Followers implements AutoCloseable {
    static final Timer FOLLOW = new Timer("mirrors follow what has been committed");

    private static final LogAccessor log = new LogAccessor(Followers.class);
    private static final int CACHED = 10_000;

    /** Between two rounds in the background, so that one query reads many sales. */
    private static final long PAUSE = MILLISECONDS.toNanos(50);

    private final StockContext context;
    private final LedgerTables tables;
    private final Incidents incidents;
    private final Map<Key, Known> known = new ConcurrentHashMap<>();
    private final Map<Database, Database> firstPlaces = new ConcurrentHashMap<>();
    private final Map<String, Database> databases = new ConcurrentHashMap<>();
    private final Set<Database> switching = ConcurrentHashMap.newKeySet();
    private final Map<Key, Flight> flights = new ConcurrentHashMap<>();

    /** Those that calls wait for may open a connection beside a full pool, since those calls may be what fills it. */
    private final Semaphore connections = new Semaphore(4, true);

    private final Map<Key, Chore> chores = new LinkedHashMap<>();
    private boolean working;
    private final OnceAMinute warnings = new OnceAMinute();
    private volatile boolean closed;

    record Key(Database database, String item) {}

    /** An item whose mirror has had all that was committed before an instant. */
    record Known(Follower.Followed followed, Database pinned, long asOf) {
        Generation item() {
            return followed.item();
        }
    }

    private record Flight(long began, CompletableFuture<Optional<Known>> result) {}

    private record Chore(Database pinned, List<String> ended) {}

    Followers(StockContext context, LedgerTables tables, Incidents incidents) {
        this.incidents = incidents;
        this.context = context;
        this.tables = tables;
    }

    @Nullable
    Known known(Key key) {
        return known.get(key);
    }

    Incidents incidents() {
        return incidents;
    }

    /** Where this instance has met the generation. */
    Optional<Database> databaseOf(String generation) {
        return Optional.ofNullable(databases.get(generation));
    }

    /** Whether it has led to several schemas. */
    boolean switches(Database database) {
        return switching.contains(database);
    }

    void forget(Key key) {
        known.remove(key);
    }

    /** Waits for a follower that begins no earlier than now. That one goes on if the deadline passes. */
    Optional<Known> followNow(Key key, Database pinned, long deadline) {
        Scheduler clock = context.clock();
        long since = clock.now();
        Key place = new Key(pinned, key.item());
        if (!firstPlaces.computeIfAbsent(key.database(), absent -> pinned).equals(pinned)) {
            switching.add(key.database());
        }
        while (true) {
            Flight fresh = new Flight(clock.now(), new CompletableFuture<>());
            Flight flight = requireNonNullElse(flights.putIfAbsent(place, fresh), fresh);
            if (flight.equals(fresh)) {
                clock.offload(() -> fly(key, place, fresh));
            }
            CompletableFuture<Optional<Known>> awaited = flight.result().copy();
            if (deadline != Long.MAX_VALUE) {
                clock.unlessDone(
                        awaited,
                        Timer.WAIT_TIME,
                        deadline,
                        () -> awaited.completeExceptionally(new StoreUnavailableException(
                                "Redis has not caught up with the ledger of " + LogText.quoted(key.item())
                                        + " yet (distlock.lua.timeout). Try again",
                                null)));
            }
            Futures.blockUninterruptibly(awaited);
            if (flight.began() >= since || !flight.result().isDone()) {
                return Futures.await(awaited);
            }
        }
    }

    /** @param ended as for {@link Mirror#follow} */
    synchronized void followLater(Key key, Database pinned, List<String> ended) {
        chores.computeIfAbsent(key, absent -> new Chore(pinned, new ArrayList<>()))
                .ended()
                .addAll(ended);
        if (!working) {
            working = true;
            planRound(0);
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void fly(Key key, Key place, Flight flight) {
        connections.acquireUninterruptibly();
        try {
            Optional<Known> found = follow(key, place.database(), place.database()::connectSoon, List.of());
            flights.remove(place);
            flight.result().complete(found);
        } catch (RuntimeException | Error e) {
            flights.remove(place);
            flight.result().completeExceptionally(e);
        } finally {
            connections.release();
        }
    }

    private void planRound(long pause) {
        context.clock().after(FOLLOW, pause, () -> context.clock().offload(this::round));
    }

    private void round() {
        Map<Key, Chore> due;
        synchronized (this) {
            due = new LinkedHashMap<>(chores);
            chores.clear();
            working = !due.isEmpty() && !closed;
            if (!working) {
                return;
            }
        }
        try {
            due.forEach(this::followQuietly);
        } finally {
            planRound(PAUSE);
        }
    }

    private void followQuietly(Key key, Chore chore) {
        try {
            if (!closed) {
                follow(key, chore.pinned(), chore.pinned()::connect, chore.ended());
            }
        } catch (SetupException foreign) {
            forget(key);
        } catch (RuntimeException e) {
            if (!closed && warnings.allows(context.clock())) {
                log.warn("Redis cannot follow the ledger of " + LogText.quoted(key.item()) + " for now: "
                        + e.getMessage());
            }
        }
    }

    private Optional<Known> follow(Key key, Database pinned, Consumer<Consumer<Link>> connect, List<String> ended) {
        long began = context.clock().now();
        Follower.Followed earlier =
                Optional.ofNullable(known.get(key)).map(Known::followed).orElse(null);
        List<Follower.Followed> followed = new ArrayList<>(1);
        try {
            connect.accept(link -> link.withoutReadLocks(() -> {
                Follower follower =
                        new Follower(context, link, tables.withNoDeadline(link), key.item(), earlier, incidents);
                tables.useOwn(pinned, link, () -> follower.run(ended)).ifPresent(followed::add);
            }));
        } catch (RuntimeException e) {
            throw Call.outage(e);
        }
        Optional<Known> found = followed.stream().findFirst().map(each -> new Known(each, pinned, began));
        if (Math.max(known.size(), databases.size()) >= CACHED) {
            known.clear();
            databases.clear();
        }
        found.ifPresent(each -> databases.put(each.item().id(), pinned));
        known.compute(key, (same, old) -> old != null && old.asOf() > began ? old : found.orElse(null));
        return found;
    }
}
