package io.github.distlock.internal.stock;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.LogText;

/** An item that lives in Redis alone has lost one of its segments. */
public final class SegmentLostException extends DistlockException {
    private static final long serialVersionUID = 1L;

    SegmentLostException(String item) {
        super("Redis has lost a segment of " + LogText.quoted(item)
                + ". Rebuild the item from your own orders with StockAdmin.restore");
    }
}
