/** What the ledger and its mirror both speak of. */
@NullMarked
package io.github.distlock.internal.ledger.model;

import org.jspecify.annotations.NullMarked;
