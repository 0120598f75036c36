package io.github.distlock.stock;

import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * An order at one moment.
 *
 * @param status what has become of it
 * @param lines the cart's quantity of each item, less refunds. A line that was refunded in full has 0
 * @param buyer whose allowance it uses, if anyone's
 * @param expiresAt the end of its hold by Redis's clock, if it is reserved or has expired
 * @param refusedItem the item that made it {@link OrderStatus#SOLD_OUT}, {@link OrderStatus#LIMIT_REACHED} or {@link
 *     OrderStatus#NOT_ON_SALE}
 */
public record OrderState(
        OrderStatus status,
        Map<String, Long> lines,
        Optional<String> buyer,
        Optional<Instant> expiresAt,
        Optional<String> refusedItem) {

    public OrderState {
        lines = Collections.unmodifiableMap(new LinkedHashMap<>(lines));
    }
}
