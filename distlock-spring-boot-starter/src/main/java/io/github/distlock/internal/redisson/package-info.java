/** The adapter for Redisson. No other package uses its internal types, so a new version of it is dealt with here. */
@NullMarked
package io.github.distlock.internal.redisson;

import org.jspecify.annotations.NullMarked;
