package io.github.distlock.internal.stock;

/** A segment of the item that a call began with no longer exists. The call has taken no effect. */
final class SegmentGoneException extends RuntimeException {
    private static final long serialVersionUID = 1L;
}
