/** Sells from the ledger in the database, and keeps its mirror in Redis up to date. */
@NullMarked
package io.github.distlock.internal.ledger;

import org.jspecify.annotations.NullMarked;
