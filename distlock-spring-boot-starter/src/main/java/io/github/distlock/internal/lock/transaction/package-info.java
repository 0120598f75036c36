/** Ties locks to Spring's transactions: the check before a commit, and the release after it. */
@NullMarked
package io.github.distlock.internal.lock.transaction;

import org.jspecify.annotations.NullMarked;
