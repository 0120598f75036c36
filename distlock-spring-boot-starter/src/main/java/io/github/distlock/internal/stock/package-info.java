/** Stock in segments, and the transfers between them. */
@NullMarked
package io.github.distlock.internal.stock;

import org.jspecify.annotations.NullMarked;
