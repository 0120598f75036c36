/** What the page at {@code /} runs: a race between the sellers, and four faults. */
@NullMarked
package io.github.distlock.sample.demo;

import org.jspecify.annotations.NullMarked;
