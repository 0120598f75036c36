/** The one road to Redis: scripts, slots, deadlines, pipelines and replica waits. */
@NullMarked
package io.github.distlock.internal.redis;

import org.jspecify.annotations.NullMarked;
