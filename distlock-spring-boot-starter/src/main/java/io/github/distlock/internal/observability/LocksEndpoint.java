package io.github.distlock.internal.observability;

import io.github.distlock.internal.lock.LockEngine;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Lists the locks that this instance holds, oldest first. */
@Endpoint(id = "distlock")
public final class LocksEndpoint {
    private final LockEngine engine;

    public LocksEndpoint(LockEngine engine) {
        this.engine = engine;
    }

    @ReadOperation
    public Map<String, List<LockEngine.HeldLock>> locks() {
        return Map.of("locks", engine.heldLocks());
    }
}
