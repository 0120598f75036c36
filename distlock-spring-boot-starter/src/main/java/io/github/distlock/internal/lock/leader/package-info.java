/** Leader election, on top of a blocking lock call. */
@NullMarked
package io.github.distlock.internal.lock.leader;

import org.jspecify.annotations.NullMarked;
