/** What locks need of JPA: entities that are fresh under a new lock, and lose nothing by it. */
@NullMarked
package io.github.distlock.internal.jpa;

import org.jspecify.annotations.NullMarked;
