package io.github.distlock.internal.observability;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.store.LockStores;
import java.util.Map;
import java.util.stream.Collectors;

/** One store's health, in terms that both lines of Boot can report. */
public record StoreHealth(LockStores stores, String name) {
    /** A status by Actuator's name for it. */
    public record Report(String status, Map<String, String> details) {}

    public static Map<String, StoreHealth> of(LockStores stores) {
        return stores.names().stream().collect(Collectors.toMap(name -> name, name -> new StoreHealth(stores, name)));
    }

    /** A store that nothing relies on yet is not asked, so it cannot take the application down. */
    public Report check() {
        if (!stores.isInUse(name)) {
            return new Report("UNKNOWN", Map.of("reason", "not used yet"));
        }
        try {
            Futures.await(stores.get(name).ping());
            return new Report("UP", Map.of());
        } catch (DistlockException e) {
            return new Report("DOWN", Map.of("error", String.valueOf(e.getMessage())));
        }
    }
}
