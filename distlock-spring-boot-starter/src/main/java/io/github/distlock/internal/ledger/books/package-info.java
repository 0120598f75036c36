/** The ledger's tables and their statements. */
@NullMarked
package io.github.distlock.internal.ledger.books;

import org.jspecify.annotations.NullMarked;
