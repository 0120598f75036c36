/** The three kinds of caller: those that block, those that return a future, and reactive ones. */
@NullMarked
package io.github.distlock.internal.lock.caller;

import org.jspecify.annotations.NullMarked;
