/** Follows Spring's transactions for any feature, which sees them through a {@code TransactionHook}. */
@NullMarked
package io.github.distlock.internal.transaction;

import org.jspecify.annotations.NullMarked;
