/** From an annotation to an immutable spec: expressions and start-up checks. */
@NullMarked
package io.github.distlock.internal.method;

import org.jspecify.annotations.NullMarked;
