/** One class for each way to deduct stock. */
@NullMarked
package io.github.distlock.sample.sellers;

import org.jspecify.annotations.NullMarked;
