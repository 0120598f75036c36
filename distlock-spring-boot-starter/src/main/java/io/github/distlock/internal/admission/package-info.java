/** Bounds the work that is under way. */
@NullMarked
package io.github.distlock.internal.admission;

import org.jspecify.annotations.NullMarked;
