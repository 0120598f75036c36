/** Stock that is split over a cluster's masters and never oversells: {@link StockTemplate} and {@link CheckoutTemplate}. */
@NullMarked
package io.github.distlock.stock;

import org.jspecify.annotations.NullMarked;
