/** What locks need of JPA: a step after the commit's flush, and entities that are fresh under a new lock. */
@NullMarked
package io.github.distlock.internal.jpa;

import org.jspecify.annotations.NullMarked;
