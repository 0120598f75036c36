/** What all features share. Nothing in or below this package is API. */
@NullMarked
package io.github.distlock.internal;

import org.jspecify.annotations.NullMarked;
