/** Users' scripts: made atomic, bounded and safe from running twice. */
@NullMarked
package io.github.distlock.internal.lua;

import org.jspecify.annotations.NullMarked;
