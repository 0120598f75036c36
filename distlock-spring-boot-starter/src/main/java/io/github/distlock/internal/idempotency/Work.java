package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.lock.transaction.Participation;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a first call runs.
 *
 * @param dropsResult asked once the body has returned. If it is true, the key is free again
 */
record Work(Supplier<@Nullable Object> body, Predicate<@Nullable Object> dropsResult, Participation participation) {}
