package io.github.distlock.internal.stock;

/** A cart's line that did not get its units. */
public record Refusal(Line line, Reason reason) {

    /** Why not. */
    public enum Reason {
        SOLD_OUT,
        LIMIT_REACHED,
        /** Its generation has lost a segment, or is no longer on sale. */
        GONE,
        /** It has been lowered, so its order was decided already. */
        LOWERED
    }
}
