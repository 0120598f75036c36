package io.github.distlock.internal.idempotency;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Idempotent calls.
 *
 * @param store The store of calls that name none: auto, redis or jdbc. With auto, the database keeps the records if there is one.
 * @param unless An expression on #result for calls that have no unless of their own. When it is true, the result is not kept.
 * @param storeHiddenFields Whether a result's text is stored even where the JSON mapper masks it or does not write it.
 */
@ConfigurationProperties("distlock.idempotency")
public record IdempotencyProperties(
        @DefaultValue("auto") String store,
        @Nullable String unless,
        @DefaultValue("false") boolean storeHiddenFields) {

    public IdempotencyProperties {
        store = RecordStores.checked("distlock.idempotency.store", store);
    }
}
