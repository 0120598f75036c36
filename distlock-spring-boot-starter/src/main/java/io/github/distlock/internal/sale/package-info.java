/** The templates of stock and carts. They choose between the ledger and Redis alone. */
@NullMarked
package io.github.distlock.internal.sale;

import org.jspecify.annotations.NullMarked;
