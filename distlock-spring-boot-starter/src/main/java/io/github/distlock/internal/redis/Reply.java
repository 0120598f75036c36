package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A script's reply. One that is no array has one value.
 *
 * @param values each a Long, a byte array (a string), a String (a status), a List or null
 * @param confirmed false if the replicas may lack what it wrote; see {@link Durability#OPTIONAL}
 * @param repeated whether an earlier copy of the call got no answer, and so may still reach the server
 */
public record Reply(List<?> values, boolean confirmed, boolean repeated) {

    public int size() {
        return values.size();
    }

    public long number(int index) {
        return values.get(index) instanceof Long number ? number : Long.parseLong(text(index));
    }

    public byte[] bytes(int index) {
        return (byte[]) values.get(index);
    }

    public String text(int index) {
        return new String(bytes(index), UTF_8);
    }

    public List<String> texts() {
        return IntStream.range(0, size()).mapToObj(this::text).toList();
    }

    /** For a reply that has a hash's fields and values in turn. */
    public <T> Map<String, T> fields(IntFunction<T> valueAt) {
        Map<String, T> fields = new HashMap<>();
        for (int i = 0; i < size(); i += 2) {
            fields.put(text(i), valueAt.apply(i + 1));
        }
        return fields;
    }
}
