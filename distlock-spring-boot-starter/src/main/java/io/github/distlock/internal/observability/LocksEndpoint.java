package io.github.distlock.internal.observability;

import io.github.distlock.internal.lock.engine.HeldLock;
import io.github.distlock.internal.lock.engine.LockUsage;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Lists the locks that this instance holds, oldest first. */
@Endpoint(id = "distlock")
public final class LocksEndpoint {
    private final LockUsage usage;

    public LocksEndpoint(LockUsage usage) {
        this.usage = usage;
    }

    @ReadOperation
    public Map<String, List<HeldLock>> locks() {
        return Map.of("locks", usage.heldLocks());
    }
}
