/** Properties and beans. Only the properties and {@link io.github.distlock.autoconfigure.RedissonCustomizer} are API. */
@NullMarked
package io.github.distlock.autoconfigure;

import org.jspecify.annotations.NullMarked;
