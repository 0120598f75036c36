package io.github.distlock.internal.idempotency.value;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Types;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.util.MimeType;

/**
 * A kind of value that is taken apart and made again through its methods.
 *
 * @param partTypes the types of the parts, given the wrapper's own generic type
 */
public record Wrapper<T>(
        Class<T> type,
        Function<T, List<@Nullable Object>> splitter,
        Function<List<@Nullable Object>, T> maker,
        Function<Declared, List<Declared>> partTypes) {
    private static final List<Wrapper<?>> PLAIN = List.of(
            one(Optional.class, optional -> ((Optional<?>) optional).orElse(null), Optional::ofNullable),
            one(MimeType.class, MimeType::toString, text -> MimeType.valueOf(String.valueOf(text))),
            one(AtomicReference.class, reference -> ((AtomicReference<?>) reference).get(), AtomicReference::new),
            one(
                    OptionalInt.class,
                    optional -> optional.isPresent() ? optional.getAsInt() : null,
                    part -> part == null ? OptionalInt.empty() : OptionalInt.of((Integer) part)),
            one(
                    OptionalLong.class,
                    optional -> optional.isPresent() ? optional.getAsLong() : null,
                    part -> part == null ? OptionalLong.empty() : OptionalLong.of((Long) part)),
            one(
                    OptionalDouble.class,
                    optional -> optional.isPresent() ? optional.getAsDouble() : null,
                    part -> part == null ? OptionalDouble.empty() : OptionalDouble.of((Double) part)),
            new Wrapper<>(
                    Map.Entry.class,
                    entry -> Arrays.asList(entry.getKey(), entry.getValue()),
                    parts -> new AbstractMap.SimpleEntry<>(parts.get(0), parts.get(1)),
                    type -> List.of(type.argument(0), type.argument(1))));

    private static final List<Wrapper<?>> ALL = Types.isPresent("org.springframework.http.ResponseEntity")
            ? Stream.concat(PLAIN.stream(), Web.wrappers()).toList()
            : PLAIN;

    private static final Function<Class<?>, Optional<Wrapper<?>>> OF_CLASS = Types.cached(type -> ALL.stream()
            .filter(wrapper -> wrapper.type == type || (Classes.isJdk(type) && wrapper.type.isAssignableFrom(type)))
            .findFirst());

    public static @Nullable Wrapper<?> of(Class<?> type) {
        return OF_CLASS.apply(type).orElse(null);
    }

    public List<@Nullable Object> parts(Object value) {
        return splitter.apply(type.cast(value));
    }

    private static <T> Wrapper<?> one(
            Class<T> type, Function<T, @Nullable Object> part, Function<@Nullable Object, T> maker) {
        return new Wrapper<>(
                type,
                value -> Collections.singletonList(part.apply(value)),
                parts -> maker.apply(parts.get(0)),
                generic -> List.of(generic.argument(0)));
    }

    /** It is loaded only with spring-web. */
    private static final class Web {
        static Stream<Wrapper<?>> wrappers() {
            Function<Declared, List<Declared>> parts =
                    type -> List.of(Declared.of(Integer.class), Declared.of(String[].class), type.argument(0));
            return Stream.of(
                    one(MediaType.class, MediaType::toString, text -> MediaType.valueOf(String.valueOf(text))),
                    new Wrapper<>(ResponseEntity.class, Web::split, Web::make, parts));
        }

        /** The status, the headers' names and values in turn, and the body. */
        private static List<@Nullable Object> split(ResponseEntity<?> response) {
            List<String> headers = new ArrayList<>();
            response.getHeaders()
                    .forEach((name, values) -> values.forEach(value -> Collections.addAll(headers, name, value)));
            return Arrays.asList(response.getStatusCode().value(), headers.toArray(String[]::new), response.getBody());
        }

        private static ResponseEntity<?> make(List<@Nullable Object> parts) {
            ResponseEntity.BodyBuilder response = ResponseEntity.status((Integer) requireNonNull(parts.get(0)));
            String[] headers = (String[]) requireNonNull(parts.get(1));
            for (int i = 0; i < headers.length; i += 2) {
                response.header(headers[i], headers[i + 1]);
            }
            return response.body(parts.get(2));
        }
    }
}
