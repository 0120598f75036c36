package io.github.distlock.internal.ledger.model;

import java.util.List;

/**
 * All the entries of one guard whose numbers are above {@code after}, and at most {@code until}.
 */
public record Run(int guard, long after, long until, List<Entry> entries) {}
