/** distlock's two tables: their statements, their schema and their clean-up. */
@NullMarked
package io.github.distlock.internal.jdbc;

import org.jspecify.annotations.NullMarked;
