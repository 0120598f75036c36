package io.github.distlock.internal.observability;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.lock.engine.HeldLock;
import io.github.distlock.internal.lock.engine.LockUsage;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Shows locks to an operator, and frees one. A key is a query parameter, since a path cannot carry every character. */
@Endpoint(id = "distlock")
public record LocksEndpoint(LockUsage usage, LockAdmin admin, boolean allowRelease) {
    /** The locks that this instance holds, oldest first. */
    @ReadOperation
    public Map<String, List<HeldLock>> locks() {
        return Map.of("locks", usage.heldLocks());
    }

    /** The key's holders on every instance. */
    @ReadOperation
    public WebEndpointResponse<Map<String, ?>> holders(@Selector String store, String key) {
        return answer(
                "holders",
                () -> admin.holders(LockOptions.key(key).store(store)).stream()
                        .map(LocksEndpoint::describe)
                        .toList());
    }

    @DeleteOperation
    public WebEndpointResponse<Map<String, ?>> release(@Selector String store, String key, String owner) {
        return allowRelease
                ? answer(
                        "released",
                        () -> admin.forceRelease(LockOptions.key(key).store(store), owner))
                : error(HTTP_FORBIDDEN, "Freeing a lock is off. Set distlock.endpoint.allow-release to true");
    }

    private static WebEndpointResponse<Map<String, ?>> answer(String name, Supplier<Object> value) {
        try {
            return new WebEndpointResponse<>(Map.of(name, value.get()));
        } catch (IllegalArgumentException e) {
            return error(HTTP_BAD_REQUEST, String.valueOf(e.getMessage()));
        } catch (DistlockException e) {
            return error(HTTP_UNAVAILABLE, String.valueOf(e.getMessage()));
        }
    }

    private static WebEndpointResponse<Map<String, ?>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }

    /** Plain text, which reads the same through any mapper and through JMX. */
    private static Map<String, String> describe(LockHolder holder) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("instance", holder.instance());
        fields.put("owner", holder.owner());
        holder.since().ifPresent(since -> fields.put("since", since.toString()));
        return fields;
    }
}
