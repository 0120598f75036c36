/** What the features' tables share: dialects, deadlines, the schema and the clean-up. */
@NullMarked
package io.github.distlock.internal.jdbc;

import org.jspecify.annotations.NullMarked;
