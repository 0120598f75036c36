/** Stock that never oversells: {@link StockTemplate} and {@link CheckoutTemplate}. */
@NullMarked
package io.github.distlock.stock;

import org.jspecify.annotations.NullMarked;
