package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.method.AnnotatedMethod;
import org.jspecify.annotations.Nullable;

/** What {@code fenced = true} needs of the application, so that the rest runs without spring-jdbc. */
public interface Fences {
    Fences WITHOUT_JDBC = method -> {
        throw new SetupException("fenced needs spring-jdbc", "Add it, or a starter that brings it");
    };

    /**
     * Throws {@link SetupException} if the method cannot be fenced.
     *
     * @param method null for the template
     */
    Fencing of(@Nullable AnnotatedMethod method);
}
