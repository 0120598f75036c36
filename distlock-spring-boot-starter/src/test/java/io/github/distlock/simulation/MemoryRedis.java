package io.github.distlock.simulation;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.lock.LockType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the lock scripts do on one server, in memory. It also keeps the records that the simulation's checks need. */
final class MemoryRedis {

    private static final long QUEUE_PATIENCE = SECONDS.toNanos(3);

    private final LongSupplier clock;
    private final List<Share> shares = new ArrayList<>();
    private final List<Place> queue = new ArrayList<>();
    private final Map<String, Set<Runnable>> listeners = new HashMap<>();
    private long counter;

    /** The locks that were taken from their owners, who may go on believing in them until they would have expired. */
    private final List<Share> taken = new ArrayList<>();
    /** The owners who got a lock or a place in the queue and have not given it back, whether or not it has expired. */
    private final Set<String> unreleased = new LinkedHashSet<>();

    private boolean late;
    private final Set<String> strays = new HashSet<>();

    private static final class Share {
        String name;
        String owner;
        /** Empty for a sole holder. */
        String mode;

        int permit;
        long expiry;
    }

    private record Place(String name, String owner, long ticket, long aliveUntil) {}

    MemoryRedis(LongSupplier clock) {
        this.clock = clock;
    }

    synchronized LockServer.Answer acquire(String name, String owner, LockRequest request, long ticket, boolean waits) {
        if (late) {
            strays.add(placeOf(owner));
        }
        String mode = request.permits() > 1 ? "permits" : request.shared() ? "read" : "";
        boolean ordered = request.type() != LockType.EXCLUSIVE;
        List<Share> holders = holders(name);
        Share own = find(name, owner);
        if (own == null) {
            long place = queue.stream()
                    .filter(each -> each.owner().equals(placeOf(owner)))
                    .mapToLong(Place::ticket)
                    .findAny()
                    .orElse(ticket);
            boolean open = holders.isEmpty()
                    || (!mode.isEmpty()
                            && holders.get(0).mode.equals(mode)
                            && (ordered || holders.size() < request.permits()));
            OptionalLong until = open
                    ? (ordered ? waiterAhead(name, place) : OptionalLong.empty())
                    : holders.stream().mapToLong(share -> share.expiry).min();
            if (until.isPresent()) {
                place = ordered && waits && place == 0 ? nextNumber() : place;
                if (ordered && waits && mode.isEmpty()) {
                    leaveQueue(owner);
                    queue.add(new Place(name, placeOf(owner), place, now() + QUEUE_PATIENCE));
                    unreleased.add(placeOf(owner));
                } else if (place == 0 || !mode.isEmpty()) {
                    unreleased.remove(placeOf(owner));
                }
                return new LockServer.Answer(
                        false,
                        NANOSECONDS.toMillis(until.getAsLong() - now()),
                        place,
                        owners(name).stream().findFirst().orElse(""),
                        false);
            }
            own = new Share();
            own.name = name;
            own.owner = owner;
            own.mode = mode;
            own.permit = IntStream.iterate(0, i -> i + 1)
                    .filter(i -> !mode.equals("permits") || holders.stream().noneMatch(share -> share.permit == i))
                    .findFirst()
                    .orElseThrow();
            shares.add(own);
        }
        leaveQueue(owner);
        unreleased.add(placeOf(owner));
        own.expiry = Math.max(own.expiry, now() + request.firstLease());
        return new LockServer.Answer(true, mode.isEmpty() ? nextNumber() : 0, own.permit, "", false);
    }

    synchronized boolean renew(String name, String owner, long lease) {
        Share own = find(name, owner);
        if (own != null) {
            own.expiry = Math.max(own.expiry, now() + lease);
        }
        return own != null;
    }

    synchronized boolean keepPlaces(String name, List<String> serials) {
        queue.replaceAll(place -> place.name().equals(name) && serials.contains(place.owner())
                ? new Place(name, place.owner(), place.ticket(), now() + QUEUE_PATIENCE)
                : place);
        return true;
    }

    synchronized Owner.Release release(String name, String owner, long keep, boolean queued) {
        Share own = find(name, owner);
        boolean left = queued && leaveQueue(owner);
        taken.removeIf(share -> share.owner.equals(owner));
        if (queue.stream().noneMatch(place -> place.owner().equals(placeOf(owner)))) {
            unreleased.remove(placeOf(owner));
        }
        if (own != null) {
            own.owner += ":kept";
            own.expiry = now() + keep;
        }
        boolean heard = (own != null || left) && announce(name);
        return own == null ? Owner.Release.NOT_HELD : heard ? Owner.Release.AWAITED : Owner.Release.DONE;
    }

    synchronized List<String> owners(String name) {
        return holders(name).stream().map(MemoryRedis::ownerOf).distinct().toList();
    }

    synchronized boolean forceRelease(String name, String owner) {
        boolean held = take(name, owner);
        if (held) {
            announce(name);
        }
        return held;
    }

    synchronized boolean raiseCounter(String name, String owner, long number) {
        counter = Math.max(counter, number);
        return find(name, owner) != null;
    }

    synchronized void listen(String name, Runnable listener, boolean on) {
        Set<Runnable> all = listeners.computeIfAbsent(name, absent -> new LinkedHashSet<>());
        if (on) {
            all.add(listener);
        } else {
            all.remove(listener);
        }
    }

    /** Drops the lock and tells nobody, as an eviction or a failover does. */
    synchronized void lose(String name) {
        take(name, null);
    }

    /** The names that have a lock, a queue or a listener. */
    synchronized List<String> leftovers() {
        return Stream.of(
                        shares.stream().filter(share -> share.expiry > now()).map(share -> share.name),
                        queue.stream()
                                .filter(place -> place.aliveUntil() > now())
                                .map(Place::name),
                        listeners.keySet().stream()
                                .filter(name -> !listeners.get(name).isEmpty()))
                .flatMap(names -> names)
                .toList();
    }

    /** Whether an owner whose id starts with the prefix has the lock. */
    boolean has(String name, String ownerPrefix) {
        return contains(shares, name, ownerPrefix);
    }

    /** Whether such an owner would still have the lock, had it not been taken from it. */
    boolean hasTaken(String name, String ownerPrefix) {
        return contains(taken, name, ownerPrefix);
    }

    /** Runs a copy of a request that later requests have overtaken. What an acquire then leaves, stays until it expires. */
    void runLate(Runnable request) {
        late = true;
        request.run();
        late = false;
    }

    Stream<String> unreleased() {
        return unreleased.stream().filter(owner -> !strays.contains(owner));
    }

    /** From this owner, or with null from all. */
    private boolean take(String name, String owner) {
        List<Share> losers = holders(name).stream()
                .filter(share -> owner == null || ownerOf(share).equals(owner))
                .toList();
        taken.addAll(losers);
        return shares.removeAll(losers);
    }

    private static String ownerOf(Share share) {
        return share.owner.replaceFirst(":kept$", "");
    }

    /** The id without its time, which changes while the owner waits. */
    private static String placeOf(String owner) {
        return owner.substring(0, owner.indexOf('@')) + owner.substring(owner.lastIndexOf('@'));
    }

    private boolean contains(List<Share> among, String name, String ownerPrefix) {
        for (Share share : among) {
            if (share.expiry > now() && share.name.equals(name) && share.owner.startsWith(ownerPrefix)) {
                return true;
            }
        }
        return false;
    }

    private List<Share> holders(String name) {
        shares.removeIf(share -> share.expiry <= now());
        return shares.stream().filter(share -> share.name.equals(name)).toList();
    }

    private Share find(String name, String owner) {
        return holders(name).stream()
                .filter(share -> share.owner.equals(owner))
                .findAny()
                .orElse(null);
    }

    private OptionalLong waiterAhead(String name, long ticket) {
        return queue.stream()
                .filter(place -> place.name().equals(name)
                        && place.aliveUntil() > now()
                        && (ticket == 0 || place.ticket() < ticket))
                .mapToLong(Place::aliveUntil)
                .min();
    }

    private boolean leaveQueue(String owner) {
        return queue.removeIf(place -> place.owner().equals(placeOf(owner)));
    }

    private boolean announce(String name) {
        List<Runnable> told = List.copyOf(listeners.getOrDefault(name, Set.of()));
        told.forEach(Runnable::run);
        return !told.isEmpty();
    }

    private long nextNumber() {
        counter = Math.max(counter + 1, NANOSECONDS.toMicros(now()));
        return counter;
    }

    private long now() {
        return clock.getAsLong();
    }
}
