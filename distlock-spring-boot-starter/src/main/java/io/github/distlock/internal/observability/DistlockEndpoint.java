package io.github.distlock.internal.observability;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.lock.engine.HeldLock;
import io.github.distlock.internal.lock.engine.LockUsage;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.UnknownItemException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Shows locks and stock to an operator, and frees a lock. A key is a query parameter, since a path cannot carry every character. */
@Endpoint(id = "distlock")
public record DistlockEndpoint(LockUsage usage, LockAdmin admin, StockAdmin stock, boolean allowRelease) {
    /** The locks that this instance holds, oldest first. */
    @ReadOperation
    public Map<String, List<HeldLock>> locks() {
        return Map.of("locks", usage.heldLocks());
    }

    /** The key's holders on every instance. With {@code stock} for the store, the books of the item of that name. */
    @ReadOperation
    public WebEndpointResponse<Map<String, ?>> holders(@Selector String store, String key) {
        if (store.equals("stock")) {
            return answer("snapshot", () -> describe(stock.snapshot(key)));
        }
        return answer(
                "holders",
                () -> admin.holders(LockOptions.key(key).store(store)).stream()
                        .map(DistlockEndpoint::describe)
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
        } catch (UnknownItemException e) {
            return error(HTTP_NOT_FOUND, String.valueOf(e.getMessage()));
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

    private static Map<String, Long> describe(StockSnapshot books) {
        Map<String, Long> fields = new LinkedHashMap<>();
        fields.put("total", books.total());
        fields.put("available", books.available());
        fields.put("held", books.held());
        fields.put("sold", books.sold());
        return fields;
    }
}
