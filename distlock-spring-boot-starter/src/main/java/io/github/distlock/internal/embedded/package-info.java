/** The development server. */
@NullMarked
package io.github.distlock.internal.embedded;

import org.jspecify.annotations.NullMarked;
