/** Carts that are held, confirmed, expired and refunded. The order's record decides, and the lines follow it. */
@NullMarked
package io.github.distlock.internal.checkout;

import org.jspecify.annotations.NullMarked;
