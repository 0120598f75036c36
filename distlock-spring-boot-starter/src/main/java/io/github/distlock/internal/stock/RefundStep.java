package io.github.distlock.internal.stock;

/** A refund in a transaction is announced, so that no other one is told that it gives the same units back. */
public enum RefundStep {
    ANNOUNCE,
    REFUND,
    WITHDRAW
}
