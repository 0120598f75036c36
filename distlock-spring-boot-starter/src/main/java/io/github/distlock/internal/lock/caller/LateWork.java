package io.github.distlock.internal.lock.caller;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.ReturnKind;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ResolvableType;

/** The work that a locked method's result may still do. It is followed to its end, or else there is a warning. */
final class LateWork {

    private static final List<Class<?>> UNFOLLOWED =
            List.of(BaseStream.class, Callable.class, Publisher.class, Flow.Publisher.class);
    private static final Set<String> UNFOLLOWED_IN_MVC =
            Set.of("DeferredResult", "WebAsyncTask", "ResponseBodyEmitter", "SseEmitter", "StreamingResponseBody");
    private static final int DEEPEST_TYPE_ARGUMENT = 3;

    private final Warnings warnings = new Warnings(LateWork.class);
    private final Scheduler scheduler;

    LateWork(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Warns of what the declared type already shows. */
    void check(AnnotatedMethod method) {
        if (method.returnKind() == ReturnKind.VALUE && isUnfollowed(method.returnClass())) {
            warn(method, method.returnClass());
        }
        if (method.returnKind() == ReturnKind.VALUE
                && method.returnClass().getName().equals(ReturnKind.KOTLIN_FLOW)) {
            warnings.warn(
                    method,
                    "returns a Flow, which is collected unlocked. Add the dependency org.jetbrains.kotlinx:kotlinx-coroutines-reactor.");
        }
        checkArguments(method, method.returnType(), 1);
    }

    /** Ends when the result's work does. Null if there is none to follow. */
    @Nullable
    CompletionStage<?> behind(AnnotatedMethod method, @Nullable Object result) {
        if (result instanceof CompletionStage<?> stage) {
            return stage;
        }
        // A schedule may be far off or never end, and its owner needs the very object in order to cancel it.
        boolean schedule = result instanceof ScheduledFuture<?>
                && !(result instanceof RunnableScheduledFuture<?> task
                        && !task.isPeriodic()
                        && task.getDelay(NANOSECONDS) <= 0);
        if (result instanceof Future<?> future && !schedule) {
            return follow(future);
        }
        boolean returnsAnything = method.returnClass() == Object.class;
        if (result != null && (schedule || (returnsAnything && isUnfollowed(result.getClass())))) {
            warn(method, result.getClass());
        }
        return null;
    }

    void warnOfCancel(AnnotatedMethod method) {
        warnings.warn(
                method,
                "returned a future that was cancelled, which frees its lock although the work may still run. Declare Future or CompletableFuture as its return type, and the lock outlasts a cancel.");
    }

    /** A plain future calls nobody back, so a worker thread waits for it. */
    private CompletionStage<?> follow(Future<?> future) {
        CompletableFuture<@Nullable Object> outcome = new CompletableFuture<>();
        Runnable await = () -> {
            try {
                outcome.complete(future.get());
            } catch (ExecutionException e) {
                outcome.completeExceptionally(requireNonNullElse(e.getCause(), e));
            } catch (InterruptedException | RuntimeException e) {
                outcome.completeExceptionally(e);
            }
        };
        if (future.isDone() && !Thread.currentThread().isInterrupted()) {
            await.run();
        } else {
            scheduler.offload(await);
        }
        return outcome;
    }

    /** Finds the future or stream in a type such as {@code ResponseEntity<Mono<T>>}. */
    private void checkArguments(AnnotatedMethod method, ResolvableType type, int depth) {
        for (ResolvableType argument : type.getGenerics()) {
            Class<?> inner = argument.toClass();
            if (isUnfollowed(inner)
                    || Future.class.isAssignableFrom(inner)
                    || CompletionStage.class.isAssignableFrom(inner)) {
                warn(method, inner);
            } else if (depth < DEEPEST_TYPE_ARGUMENT) {
                checkArguments(method, argument, depth + 1);
            }
        }
    }

    private void warn(AnnotatedMethod method, Class<?> type) {
        warnings.warn(
                method,
                "returns a " + type.getSimpleName()
                        + " that its lock does not follow, so the work behind it runs unlocked. Finish the work in the method, or declare a CompletableFuture, Mono or Flux as its return type.");
    }

    private static boolean isUnfollowed(Class<?> type) {
        return UNFOLLOWED.stream().anyMatch(known -> known.isAssignableFrom(type))
                || (type.getName().startsWith("org.springframework.web.")
                        && UNFOLLOWED_IN_MVC.contains(type.getSimpleName()));
    }
}
