/** The exceptions that every feature shares. */
@NullMarked
package io.github.distlock;

import org.jspecify.annotations.NullMarked;
