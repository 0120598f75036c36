/** The copy of an item's ledger in Redis, and the holds on it. Nothing here blocks. */
@NullMarked
package io.github.distlock.internal.ledger.mirror;

import org.jspecify.annotations.NullMarked;
