package io.github.distlock.internal.checkout;

import io.github.distlock.internal.stock.Checks;

/** A part of a sold cart that is to go back on sale. */
public record Refund(String id, String item, long quantity) {
    public Refund {
        Checks.text("refundId", id);
        Checks.text("item", item);
        Checks.units("quantity", quantity, 1);
    }

    /** As it is stored under its id. */
    public String text() {
        return quantity + " " + item;
    }
}
