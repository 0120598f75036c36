package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A value in a reply that cannot become its declared type with nothing lost. */
final class ReplyConversionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The problem is the rest of a sentence that starts with the value. */
    ReplyConversionException(@Nullable Object value, String problem, String fix) {
        super(shown(value).replaceAll("\\p{Cntrl}", "?") + " " + problem + ". " + fix);
    }

    private static String shown(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return "'" + StringUtils.truncate(new String(bytes, UTF_8)) + "'";
        }
        if (value instanceof List<?> items) {
            return "[" + joined(items.stream().map(ReplyConversionException::shown)) + "]";
        }
        if (value instanceof Map<?, ?> map) {
            return "{"
                    + joined(
                            map.entrySet().stream().map(entry -> shown(entry.getKey()) + "=" + shown(entry.getValue())))
                    + "}";
        }
        return Objects.toString(value, "nil");
    }

    private static String joined(Stream<String> items) {
        return StringUtils.truncate(items.limit(100).collect(Collectors.joining(", ")));
    }
}
