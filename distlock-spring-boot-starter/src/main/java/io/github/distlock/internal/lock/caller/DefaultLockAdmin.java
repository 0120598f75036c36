package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.log.LogAccessor;
import org.springframework.util.Assert;

/** Asks the store for each key's owners, and reads their ids. */
public record DefaultLockAdmin(LockEngine engine) implements LockAdmin {
    private static final LogAccessor log = new LogAccessor(DefaultLockAdmin.class);

    @Override
    public List<LockHolder> holders(LockOptions options) {
        return Futures.awaitRetryable(Futures.all(
                        engine.lockIds(options).stream().map(this::holdersOf).toList()))
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public boolean forceRelease(LockOptions options, String owner) {
        Assert.hasText(owner, "The owner must not be null or blank. Take it from LockAdmin.holders");
        return Futures.await(Futures.all(engine.lockIds(options).stream()
                        .map(id -> release(id, owner))
                        .toList()))
                .contains(true);
    }

    private CompletableFuture<List<LockHolder>> holdersOf(LockId id) {
        return engine.holders(id)
                .thenApply(owners -> owners.stream()
                        .map(owner -> holder(id.key(), owner))
                        .sorted(Comparator.comparing(holder -> holder.since().orElse(Instant.MIN)))
                        .toList());
    }

    private CompletableFuture<Boolean> release(LockId id, String owner) {
        return engine.forceRelease(id, owner).thenApply(taken -> {
            if (taken) {
                log.warn("Took the lock on " + LogText.quoted(id.key()) + " in " + id.store() + " from the owner "
                        + LogText.quoted(owner) + " by force");
            }
            return taken;
        });
    }

    private static LockHolder holder(String key, String owner) {
        return OwnerIds.parse(owner)
                .map(id -> new LockHolder(key, owner, id.instance(), Optional.of(Instant.ofEpochMilli(id.since()))))
                .orElseGet(() -> new LockHolder(key, owner, "unknown", Optional.empty()));
    }
}
