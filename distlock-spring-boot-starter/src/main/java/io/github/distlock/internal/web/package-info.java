/** HTTP statuses for the failures that an application does not handle itself. */
@NullMarked
package io.github.distlock.internal.web;

import org.jspecify.annotations.NullMarked;
