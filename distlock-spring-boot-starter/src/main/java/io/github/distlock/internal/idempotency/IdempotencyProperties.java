package io.github.distlock.internal.idempotency;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Idempotent calls.
 *
 * @param store The store of calls that name none: redis or jdbc.
 */
@ConfigurationProperties("distlock.idempotency")
public record IdempotencyProperties(@DefaultValue("redis") String store) {
    public IdempotencyProperties {
        store = RecordStores.checked("distlock.idempotency.store", store);
    }
}
