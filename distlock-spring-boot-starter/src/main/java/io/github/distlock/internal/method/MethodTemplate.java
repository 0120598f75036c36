package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one annotation. It is not one of the public templates, so an application that replaces those does not
 * change what its annotated methods do.
 *
 * @param <S> the spec: an immutable description of one annotated method, which executes nothing
 */
public interface MethodTemplate<A extends Annotation, S> {

    /** Reads one use of the annotation, and throws {@link SetupException} if it cannot work. */
    S describe(AnnotatedMethod method, A annotation);

    @Nullable
    Object execute(S spec, Invocation call);
}
