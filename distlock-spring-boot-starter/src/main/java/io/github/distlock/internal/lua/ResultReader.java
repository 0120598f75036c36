package io.github.distlock.internal.lua;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a script's value into a declared type, or throws {@link ReplyConversionException} where that would lose
 * something. The value is null, a Boolean, a Long, a Double, a byte array, a List or a Map.
 */
interface ResultReader {
    @Nullable
    Object read(@Nullable Object value);

    /** Resolves the statuses that {@code run.lua} puts in a reply. */
    static @Nullable Object decode(@Nullable Object reply) {
        if (reply instanceof List<?> items) {
            if (items.isEmpty() || !"map".equals(items.get(0))) {
                return items.stream().map(ResultReader::decode).toList();
            }
            return ResultReaders.pairs(
                    items.stream().skip(1).map(ResultReader::decode).toList());
        }
        return reply instanceof String status ? meaning(status) : reply;
    }

    private static @Nullable Object meaning(String status) {
        return switch (status) {
            case "nil" -> null;
            case "true", "false" -> Boolean.valueOf(status);
            case "error" ->
                throw new ReplyConversionException(
                        "A part of it",
                        "is an error reply",
                        "Use redis.call, or test the reply of redis.pcall for err");
            default ->
                Double.valueOf(status.substring("number ".length())
                        .replace("inf", "Infinity")
                        .replace("nan", "NaN"));
        };
    }
}
