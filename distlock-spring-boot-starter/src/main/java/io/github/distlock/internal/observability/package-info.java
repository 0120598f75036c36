/** What operators see: observations, meters, health and held locks. */
@NullMarked
package io.github.distlock.internal.observability;

import org.jspecify.annotations.NullMarked;
