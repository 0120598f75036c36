package io.github.distlock.internal.ledger.model;

/**
 * One of the rows that have an item's units.
 *
 * @param seq the number of its changes. An entry has that of its first guard, so the entries of one guard commit in this order
 */
public record Guard(long units, long seq) {}
