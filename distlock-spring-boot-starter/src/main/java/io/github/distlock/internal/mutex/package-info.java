/** The one interface through which other features use locks. */
@NullMarked
package io.github.distlock.internal.mutex;

import org.jspecify.annotations.NullMarked;
