package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.ReturnKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpEntity;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** Refuses a result whose work would be done after the lock has been released. */
public final class LazyResults {
    private static final String FIX =
            "Finish the work under the lock and return its value. A locked method can also return a CompletableFuture, CompletionStage, Future, Mono, Flux or Flow";
    private static final int DEEPEST_TYPE_ARGUMENT = 6;
    private static final boolean WEB = Types.isPresent("org.springframework.http.HttpEntity");

    /** To look into another collection could make it load its elements. */
    private static final List<Class<?>> PLAIN_LISTS =
            List.of(ArrayList.class, List.of().getClass().getNestHost());

    /** By name, since most of them are optional. */
    private static final Predicate<Class<?>> LAZY = Types.subtypesOf(
            "java\\.util\\.(stream\\.BaseStream|Iterator|Spliterator|concurrent\\.(Future|CompletionStage|Flow\\$Publisher))"
                    + "|org\\.reactivestreams\\.Publisher|io\\.reactivex\\..*Source|io\\.smallrye\\.mutiny\\.Uni"
                    + "|kotlin\\.(Function|Lazy|sequences\\.Sequence)|kotlinx\\.coroutines\\.(Job|flow\\.Flow|channels\\.ReceiveChannel)"
                    + "|org\\.springframework\\.web\\..*\\.(DeferredResult|WebAsyncTask|ResponseBodyEmitter)|org\\.apache\\.ibatis\\.cursor\\.Cursor");

    private static final Function<Class<?>, Boolean> IS_LAZY = Types.cached(type -> {
        // An object of a named class is a value, even if it implements a function, as LocalDate does.
        Class<?>[] functions =
                type.isSynthetic() || type.isAnonymousClass() ? type.getInterfaces() : new Class<?>[] {type};
        return LAZY.test(type)
                || Stream.of(functions).anyMatch(each -> each.isAnnotationPresent(FunctionalInterface.class));
    });

    private LazyResults() {}

    /** Stops start-up for what the declared type shows. */
    public static void check(AnnotatedMethod method) {
        ResolvableType type = method.returnType();
        boolean followed = method.returnKind() != ReturnKind.VALUE && !method.isSuspending();
        (followed ? Arrays.stream(type.getGenerics()) : Stream.of(type))
                .flatMap(each -> withArguments(each, DEEPEST_TYPE_ARGUMENT))
                .filter(IS_LAZY::apply)
                .findFirst()
                .ifPresent(lazy -> {
                    throw refusal("it", lazy);
                });
    }

    /** The refusal of a result that its declared type did not show, such as {@code Object} or {@code ResponseEntity<?>}. */
    static @Nullable SetupException refusalOf(String method, @Nullable Object result) {
        Object value =
                ObjectUtils.unwrapOptional(WEB && result instanceof HttpEntity<?> entity ? entity.getBody() : result);
        if (value instanceof List<?> list
                && PLAIN_LISTS.contains(list.getClass().getNestHost())) {
            value = firstOf(list);
        }
        return value != null && IS_LAZY.apply(value.getClass()) ? refusal(method, value.getClass()) : null;
    }

    static SetupException refusal(String method, Class<?> type) {
        return new SetupException(
                method + " returns a " + ClassUtils.getShortName(type) + ", whose work the lock cannot follow", FIX);
    }

    /** The lock is yet to be released, so this does not throw for a list that changes, or for a stale view of one. */
    private static @Nullable Object firstOf(List<?> list) {
        try {
            return list.isEmpty() ? null : list.get(0);
        } catch (ConcurrentModificationException | IndexOutOfBoundsException e) {
            return null;
        }
    }

    private static Stream<Class<?>> withArguments(ResolvableType type, int depth) {
        ResolvableType[] inner = type.isArray() ? new ResolvableType[] {type.getComponentType()} : type.getGenerics();
        return Stream.concat(
                Stream.of(type.toClass()),
                Arrays.stream(inner)
                        .filter(each -> depth > 0 && type.toClass() != Class.class)
                        .flatMap(each -> withArguments(each, depth - 1)));
    }
}
