/** The shop's routes. */
@NullMarked
package io.github.distlock.sample.shop;

import org.jspecify.annotations.NullMarked;
