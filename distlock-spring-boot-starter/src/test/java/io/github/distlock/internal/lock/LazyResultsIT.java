package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A result whose work comes later keeps the lock until it ends, or is refused. */
class LazyResultsIT extends OnRedis {
    static Stream<Class<?>> lazy() {
        return Stream.of(LazyResultsIT.class.getDeclaredClasses())
                .filter(type -> type.getSimpleName().startsWith("Lazy"));
    }

    @ParameterizedTest
    @MethodSource("lazy")
    void aDeclaredOneStopsStartUpAndNamesTheTypesThatTheLockFollows(Class<?> bean) {
        assertThat(App.refusal(redis, bean))
                .contains(
                        bean.getName() + ".run: it returns a ",
                        "CompletableFuture, CompletionStage, Future, Mono, Flux");
    }

    @Test
    void valuesStartAndAreReturned() {
        App app = app(Anything.class, Page.class, Day.class, Answer.class, Kind.class);
        assertThat(app.get(Kind.class).run(Thread.class)).isEqualTo(Thread.class);
        assertThat(app.get(Page.class).run(Map.of())).isEmpty();
        assertThat(app.get(Day.class).run(LocalDate.EPOCH)).isEqualTo(LocalDate.EPOCH);
        assertThat(app.get(Answer.class).run(Mono.empty()).block()).isNull();
        for (Object value : List.of(LocalDate.EPOCH, ResponseEntity.ok(List.of(1)), Optional.of("a"), new int[0])) {
            assertThat(app.get(Anything.class).run(value)).isSameAs(value);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anUndeclaredOneIsRefusedBeforeItsWorkCanRun(boolean template) {
        UnaryOperator<Object> locked = locked(template);
        for (Object lazy : List.of(
                Mono.empty(),
                Stream.empty(),
                (Callable<Object>) () -> 1,
                ResponseEntity.ok(Flux.empty()),
                List.of(new CompletableFuture<>()),
                new ArrayList<>(List.of(Mono.empty())),
                Optional.of(new DeferredResult<>()))) {
            assertThatThrownBy(() -> locked.apply(lazy)).hasMessageContaining("whose work the lock cannot follow");
            assertThat(redis.keys("lock:*")).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anUndeclaredFutureKeepsTheLockToItsEndEvenIfTheCallerCancels(boolean template) {
        UnaryOperator<Object> locked = locked(template);
        CompletableFuture<String> stage = new CompletableFuture<>();
        FutureTask<String> task = new FutureTask<>(() -> "done");
        Map.<Future<?>, Runnable>of(stage, () -> stage.complete("done"), task, task)
                .forEach((work, end) -> {
                    ((Future<?>) locked.apply(work)).cancel(true);
                    assertThat(work).isNotDone();
                    assertThat(redis.keys("lock:*")).containsExactly("lock:k");
                    end.run();
                    awaitNoLocks();
                });
        assertThat(finish((Future<?>) locked.apply(stage.minimalCompletionStage())))
                .isEqualTo("done");
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aListThatCannotBeReadIsReturnedAndLeaksNoLock(boolean template) {
        List<String> all = new ArrayList<>(List.of("a"));
        List<String> stale = all.subList(0, 1);
        all.clear();
        UnaryOperator<Object> locked = locked(template);

        assertThat(locked.apply(stale)).isSameAs(stale);
        assertThat((Object) finish((Future<?>) locked.apply(CompletableFuture.completedFuture(stale))))
                .isSameAs(stale);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aFutureOfALazyValueFails() {
        Future<?> result = (Future<?>) locked(true).apply(CompletableFuture.completedFuture(Stream.empty()));

        assertThatThrownBy(result::get).hasMessageContaining("whose work the lock cannot follow");
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void anyOfTheJdksExecutorsCanTakeTheWork() {
        LockTemplate locks = app().locks();
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        closing(timer::shutdownNow);
        Callable<Object> work = () -> redis.keys("lock:*");

        Future<Object> queued = locks.execute(LockOptions.key("k"), lock -> timer.submit(work));
        assertThat(finish(queued)).isEqualTo(List.of("lock:k"));
        ForkJoinTask<Object> forked = locks.execute(
                LockOptions.key("k"), lock -> ForkJoinPool.commonPool().submit(work));
        assertThat(finish(forked)).isEqualTo(List.of("lock:k"));
        ForkJoinTask<Object> failed = locks.execute(
                LockOptions.key("k"),
                lock -> ForkJoinPool.commonPool()
                        .submit(() -> List.of().iterator().next()));
        assertThatThrownBy(failed::join).isInstanceOf(NoSuchElementException.class);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aFutureThatOursCannotStandInForIsRefusedAndStillKeepsTheLock() {
        FutureTask<String> task = new FutureTask<>(() -> "done") {};
        assertThatThrownBy(() -> locked(true).apply(task)).hasMessageContaining("whose work the lock cannot follow");
        assertThat(redis.keys("lock:*")).containsExactly("lock:k");
        task.run();
        awaitNoLocks();
    }

    @Test
    void aScheduleIsCancelledAndRefused() {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        closing(timer::shutdownNow);
        UnaryOperator<Object> locked = locked(false);
        for (Future<?> schedule : List.of(
                timer.scheduleAtFixedRate(() -> {}, 0, 1, TimeUnit.HOURS),
                timer.schedule(() -> {}, 1, TimeUnit.HOURS))) {
            assertThatThrownBy(() -> locked.apply(schedule)).hasMessageContaining("returns a ScheduledFuture");
            assertThat(schedule).isCancelled();
            assertThat(redis.keys("lock:*")).isEmpty();
        }
    }

    private UnaryOperator<Object> locked(boolean template) {
        App app = app(Anything.class);
        return template
                ? result -> app.locks().execute(LockOptions.key("k"), lock -> result)
                : app.get(Anything.class)::run;
    }

    static class Returning<T> {
        @DistributedLock(key = "'k'")
        public T run(T result) {
            return result;
        }
    }

    static class Anything extends Returning<Object> {}

    static class Page extends Returning<Map<String, List<Thread.State>>> {}

    static class Day extends Returning<LocalDate> {}

    static class Kind extends Returning<Class<? extends Runnable>> {}

    static class Answer extends Returning<Mono<ResponseEntity<List<String>>>> {}

    static class LazyStream extends Returning<Stream<String>> {}

    static class LazyIntStream extends Returning<IntStream> {}

    static class LazyIterator extends Returning<Iterator<String>> {}

    static class LazyCallable extends Returning<Callable<String>> {}

    static class LazySupplier extends Returning<Supplier<String>> {}

    static class LazyDeferredResult extends Returning<DeferredResult<String>> {}

    static class LazyEmitter extends Returning<SseEmitter> {}

    static class LazyTask extends Returning<FutureTask<String>> {}

    static class LazyMonoInResponse extends Returning<ResponseEntity<Mono<String>>> {}

    static class LazyBodyInResponse extends Returning<ResponseEntity<StreamingResponseBody>> {}

    static class LazyFluxInMono extends Returning<Mono<ResponseEntity<Flux<String>>>> {}

    static class LazyFutures extends Returning<List<CompletableFuture<String>>> {}

    static class LazyArray extends Returning<Future<?>[]> {}
}
