/** The check of the locks before a commit, and their release after it. */
@NullMarked
package io.github.distlock.internal.lock.commit;

import org.jspecify.annotations.NullMarked;
