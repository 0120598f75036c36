/** Databases and their connections, in one form for JDBC and R2DBC. It knows no table, and no transaction manager. */
@NullMarked
package io.github.distlock.internal.database;

import org.jspecify.annotations.NullMarked;
