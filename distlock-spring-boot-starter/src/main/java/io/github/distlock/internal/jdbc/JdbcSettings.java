package io.github.distlock.internal.jdbc;

import java.time.Duration;
import java.util.function.Predicate;

/**
 * The settings under {@code distlock.jdbc}.
 *
 * @param createsTables whether missing tables are created in the database with a given URL
 * @param shortestWait how long a statement may wait for a row at least
 */
public record JdbcSettings(
        String tablePrefix, Predicate<String> createsTables, Duration fenceTtl, Duration shortestWait) {}
