package io.github.distlock.internal.stock;

import java.util.Optional;

/** A cart's line that did not get its units. */
public record RefusedLine(CartLine line, Reason reason) {

    /** Why not. */
    public enum Reason {
        SOLD_OUT,
        LIMIT_REACHED,
        /** Its generation has lost a segment, or is no longer on sale. */
        GONE,
        /** It has been lowered, so its order was decided already. */
        LOWERED
    }

    static Optional<RefusedLine> of(CartLine line, Deduction.Result result) {
        return switch (result) {
            case DEDUCTED, ALREADY_DEDUCTED, SHORT -> Optional.empty();
            case SOLD_OUT, LIMIT_REACHED, GONE -> Optional.of(new RefusedLine(line, Reason.valueOf(result.name())));
            case CANCELLED, OTHER_QUANTITY -> Optional.of(new RefusedLine(line, Reason.LOWERED));
        };
    }
}
