package io.github.distlock.autoconfigure;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * How locks, scripts and stock behave.
 *
 * @param enabled Whether distlock is on. When it is off, locked methods run unlocked and scripts fail.
 * @param lock Locks.
 * @param lua Scripts.
 * @param stock Segmented stock.
 * @param redlock The redlock store.
 * @param zookeeper The zookeeper store.
 * @param jpa Locks in an application that uses JPA.
 * @param idempotency Idempotent calls.
 * @param jdbc The tables of fenced locks and of the jdbc store.
 * @param instanceName What operators see as the holder of this instance's locks. Without it, the process id and the host.
 * @param endpoint The Actuator endpoint.
 * @param web Spring MVC and WebFlux.
 */
@ConfigurationProperties("distlock")
public record DistlockProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue Lock lock,
        @DefaultValue Lua lua,
        @DefaultValue Stock stock,
        @DefaultValue Redlock redlock,
        @DefaultValue Zookeeper zookeeper,
        @DefaultValue Jpa jpa,
        @DefaultValue Idempotency idempotency,
        @DefaultValue Jdbc jdbc,
        @Nullable String instanceName,
        @DefaultValue Endpoint endpoint,
        @DefaultValue Web web) {

    /**
     * Locks.
     *
     * @param store The store of locks that name none: redis, redlock or zookeeper.
     * @param keyPrefix What comes before each key in its stored name.
     * @param waitTime How long a call waits for a lock.
     * @param watchdogTimeout The lease of a renewed lock, which is renewed every third of it.
     * @param attemptTimeout How long one request to the store may take.
     * @param handoffWindow How long after a grant it may be handed to local waiters. 0 turns that off.
     * @param shutdownTimeout How long holders get to finish at shutdown.
     * @param minReplicas How many replicas must have a write before it counts. Without it, all that are connected.
     * @param warnAfter How long a lock may be held before one warning shows its holder's stack. Off unless it is set.
     */
    public record Lock(
            @DefaultValue("redis") String store,
            @DefaultValue("lock:") String keyPrefix,
            @DefaultValue("3s") Duration waitTime,
            @DefaultValue("30s") Duration watchdogTimeout,
            @DefaultValue("1s") Duration attemptTimeout,
            @DefaultValue("20ms") Duration handoffWindow,
            @DefaultValue("10s") Duration shutdownTimeout,
            @Nullable Integer minReplicas,
            @Nullable Duration warnAfter) {}

    /**
     * Scripts.
     *
     * @param timeout How long a script, a stock call or the storing of a result may take.
     * @param receiptTtl How long the answer to a requestId is kept.
     * @param maxSteps The loop rounds and function calls that a script may make. A command counts as 25.
     * @param waitForReplicas Whether a script's answer waits until the replicas have its writes.
     */
    public record Lua(
            @DefaultValue("3s") Duration timeout,
            @DefaultValue("10m") Duration receiptTtl,
            @DefaultValue("1000000") long maxSteps,
            @DefaultValue("true") boolean waitForReplicas) {}

    /**
     * Segmented stock.
     *
     * @param orderTtl How long an order is remembered, and so deducts once and can be refunded. No cart is held for longer.
     * @param waitForReplicas Whether a stock call's answer waits until the replicas have its writes.
     */
    public record Stock(
            @DefaultValue("7d") Duration orderTtl,
            @DefaultValue("true") boolean waitForReplicas) {}

    /**
     * The redlock store.
     *
     * @param nodes Three or more independent servers, each as host:port or as a URL with its credentials.
     */
    public record Redlock(@DefaultValue List<String> nodes) {
        /** Leaves out the secrets. */
        @Override
        public String toString() {
            return "Redlock[" + nodes.size() + " nodes]";
        }
    }

    /**
     * The zookeeper store.
     *
     * @param connectString The ensemble, as host:port,host:port with an optional /chroot.
     * @param sessionTimeout How long the locks of a silent client last.
     */
    public record Zookeeper(
            @Nullable String connectString,
            @DefaultValue("30s") Duration sessionTimeout) {}

    /**
     * Locks in an application that uses JPA.
     *
     * @param refresh Whether unchanged entities that were loaded before a lock was granted are read again.
     */
    public record Jpa(@DefaultValue("true") boolean refresh) {}

    /**
     * The Actuator endpoint.
     *
     * @param allowRelease Whether the endpoint may take a lock from its holder.
     */
    public record Endpoint(@DefaultValue("false") boolean allowRelease) {}

    /**
     * Spring MVC and WebFlux.
     *
     * @param enabled Whether distlock's exceptions get an HTTP status of their own where the application does not handle them.
     */
    public record Web(@DefaultValue("true") boolean enabled) {}

    /**
     * Idempotent calls.
     *
     * @param store The store of calls that name none: redis or jdbc.
     */
    public record Idempotency(@DefaultValue("redis") String store) {}

    /**
     * The tables of fenced locks and of the jdbc store.
     *
     * @param initializeSchema In which databases missing tables are created when they are first needed.
     * @param tablePrefix What comes before each table's name. It may start with a schema and a dot.
     * @param fenceTtl How long a lock's row is kept after its last use.
     */
    public record Jdbc(
            @DefaultValue("embedded") InitializeSchema initializeSchema,
            @DefaultValue("distlock_") String tablePrefix,
            @DefaultValue("7d") Duration fenceTtl) {
        /** In which databases missing tables are created. */
        public enum InitializeSchema {
            /** In H2's in-memory ones. */
            EMBEDDED,
            /** In all. */
            ALWAYS,
            /** In none. */
            NEVER
        }
    }
}
