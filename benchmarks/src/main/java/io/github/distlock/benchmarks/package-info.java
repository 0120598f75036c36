/** distlock beside its peers, on servers that the run starts. */
@NullMarked
package io.github.distlock.benchmarks;

import org.jspecify.annotations.NullMarked;
