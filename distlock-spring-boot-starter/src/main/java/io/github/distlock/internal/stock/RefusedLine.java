package io.github.distlock.internal.stock;

import java.util.Optional;

/** A cart's line that did not get its units. One that is CANCELLED has been lowered, so its order was decided already. */
public record RefusedLine(CartLine line, Deduction.Result reason) {
    static Optional<RefusedLine> of(CartLine line, Deduction.Result result) {
        return switch (result) {
            case DEDUCTED, ALREADY_DEDUCTED, SHORT -> Optional.empty();
            case SOLD_OUT, LIMIT_REACHED, NOT_ON_SALE, GONE -> Optional.of(new RefusedLine(line, result));
            case CANCELLED, OTHER_QUANTITY -> Optional.of(new RefusedLine(line, Deduction.Result.CANCELLED));
        };
    }
}
