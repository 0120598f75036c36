package io.github.distlock.internal.redis;

import java.util.concurrent.CompletableFuture;

/**
 * Notices when a server may have stopped being the master. In a planned failover the old master goes on taking writes,
 * and its other replicas go on confirming them. Its only sign is that the promoted replica has left.
 */
interface MasterWatch {
    /**
     * Fails unless the server can be taken for the master. Gives true if no replica has left since the last check.
     *
     * @param connectedAt when the connection that showed this state was opened
     */
    CompletableFuture<Boolean> vouch(Replication seen, long connectedAt);

    /** Says that the server has too few replicas, which the old master of a failover would have too. */
    default void foundTooFewReplicas() {}
}
