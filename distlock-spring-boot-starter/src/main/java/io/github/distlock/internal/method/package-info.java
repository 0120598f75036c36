/** What the three annotations share: their interception, expressions and start-up checks. */
@NullMarked
package io.github.distlock.internal.method;

import org.jspecify.annotations.NullMarked;
