package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** When a method's work ends. */
public enum ReturnKind {
    /** When it returns. */
    VALUE,
    FUTURE,
    MONO,
    FLUX,
    /** Kotlin's. */
    FLOW;

    public static final String KOTLIN_FLOW = "kotlinx.coroutines.flow.Flow";
    static final String KOTLIN_BRIDGE = "kotlinx.coroutines.reactor.MonoKt";

    /** Reactor's and Kotlin's types go by name, since those are optional. */
    public static ReturnKind of(Class<?> type) {
        if (type == CompletableFuture.class || type == CompletionStage.class || type == Future.class) {
            return FUTURE;
        }
        if (type.getName().equals("reactor.core.publisher.Mono")) {
            return MONO;
        }
        if (type.getName().equals("reactor.core.publisher.Flux")) {
            return FLUX;
        }
        if (type.getName().equals(KOTLIN_FLOW)) {
            // Without that bridge the lock cannot follow it, which gets a warning.
            return ClassUtils.isPresent(KOTLIN_BRIDGE, ReturnKind.class.getClassLoader()) ? FLOW : VALUE;
        }
        if (CompletionStage.class.isAssignableFrom(type)
                || Flow.Publisher.class.isAssignableFrom(type)
                || Publisher.class.isAssignableFrom(type)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null) {
            throw new SetupException(
                    "the end of the work behind a " + type.getSimpleName() + " cannot be followed",
                    "Return CompletableFuture, CompletionStage, Mono, Flux or Flow");
        }
        return VALUE;
    }
}
