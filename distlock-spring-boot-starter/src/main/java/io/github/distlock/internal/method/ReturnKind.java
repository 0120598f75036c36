package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapterRegistry;

/** When a method's work ends. */
public enum ReturnKind {
    /** When it returns. */
    VALUE,
    FUTURE,
    MONO,
    FLUX,
    /** Kotlin's. */
    FLOW;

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
        if (type.getName().equals("kotlinx.coroutines.flow.Flow")) {
            return FLOW;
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
