/** A shop that sells the same stock in several ways, one of them wrong. */
@NullMarked
package io.github.distlock.sample;

import org.jspecify.annotations.NullMarked;
