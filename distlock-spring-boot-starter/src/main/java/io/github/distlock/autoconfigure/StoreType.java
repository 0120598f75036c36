package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.redis.LockScripts;
import io.github.distlock.internal.lock.redis.RedisLockStore;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.internal.redis.Redis;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;

/** The lock stores. To add one, add a constant here. */
enum StoreType {
    REDIS("Redis", settings -> false, StoreType::onRedis),
    REDLOCK("distlock.redlock.nodes", RedLockSetup::isConfigured, RedLockSetup::create),
    ZOOKEEPER(
            "the dependency org.apache.curator:curator-recipes, and distlock.zookeeper.connect-string or a CuratorFramework bean",
            ZooKeeperSetup::isConfigured,
            ZooKeeperSetup::create);

    private final String needs;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    private final Predicate<StoreSettings> configured;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Function<Parts, Optional<LockStore>> factory;

    /** What a store can be made from. */
    record Parts(
            StoreSettings settings,
            RedisProperties tuning,
            Redis redis,
            OwnerIds ids,
            Scheduler scheduler,
            ApplicationContext context) {
        Duration attemptTimeout() {
            return settings.lock().attemptTimeout();
        }
    }

    /**
     * @param needs what an application must have in order to use the store
     * @param configured whether the properties name servers of the store's own
     * @param factory gives nothing if the application does not have what the store needs
     */
    StoreType(String needs, Predicate<StoreSettings> configured, Function<Parts, Optional<LockStore>> factory) {
        this.needs = needs;
        this.configured = configured;
        this.factory = factory;
    }

    /** Makes each store that the application has what it needs for. */
    static LockStores createAll(Parts parts, boolean expectsRedis) {
        String chosen = parts.settings().lock().store();
        Map<String, LockStore> stores = new LinkedHashMap<>();
        try {
            for (StoreType type : values()) {
                type.factory.apply(parts).ifPresent(store -> stores.put(type.toString(), store));
            }
            if (!stores.containsKey(chosen)) {
                throw new SetupException(
                        "distlock.lock.store is " + chosen + ", but " + whyMissing(chosen),
                        "Configure it, or choose another store");
            }
        } catch (RuntimeException e) {
            stores.values().forEach(LockStore::close);
            throw e;
        }
        Set<String> inUse = Stream.of(REDIS.toString(), chosen)
                .filter(name -> expectsRedis || !name.equals(REDIS.toString()))
                .collect(Collectors.toSet());
        return new LockStores(stores, inUse, StoreType::whyMissing);
    }

    static Optional<StoreType> named(String name) {
        return Arrays.stream(values())
                .filter(type -> type.toString().equals(name))
                .findAny();
    }

    /** All the names, with this word before the last. */
    static String names(String conjunction) {
        return Arrays.stream(values())
                .map(StoreType::toString)
                .collect(Collectors.joining(", "))
                .replaceFirst(", (\\w+)$", " " + conjunction + " $1");
    }

    static boolean choosesAnotherThanRedis(StoreSettings settings) {
        return !settings.lock().store().equals(REDIS.toString())
                || Arrays.stream(values()).anyMatch(type -> type.configured.test(settings));
    }

    /** Its name in properties and annotations. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Optional<LockStore> onRedis(Parts parts) {
        Redis redis = parts.redis();
        RedisLockStore store = new RedisLockStore(
                new LockScripts(redis, parts.attemptTimeout(), parts.scheduler()),
                parts.ids(),
                parts.attemptTimeout(),
                parts.scheduler());
        if (redis.hasConnected()) {
            Futures.await(store.warnOfEviction());
        }
        return Optional.of(store);
    }

    private static String whyMissing(String name) {
        return named(name)
                .map(type -> "the " + type + " store needs " + type.needs)
                .orElse("there is no store '" + name + "'; the stores are " + names("and"));
    }
}
