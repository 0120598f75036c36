package io.github.distlock.internal.idempotency.result;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.Declared;
import io.github.distlock.internal.idempotency.value.PlainValue;
import io.github.distlock.internal.idempotency.value.Wrapper;
import io.github.distlock.internal.jpa.LazyValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Turns one value into a tree of maps, collections and strings, as docs/reference/storage.md lays it out. Two values are equal field
 * by field if their trees are equal: the items of a set or a map are a set in the tree too, which still keeps their order.
 */
final class FieldWriter {
    static final String CLASS = "@";
    static final String ITEMS = "[]";
    static final String ANCESTOR = "^";

    private static final int MAX_DEPTH = 200;

    /** About what a value's quotes and comma take. */
    private static final int PUNCTUATION = 3;

    /** These keep settings that their JSON leaves out, such as the properties of a sort. */
    private static final Predicate<Class<?>> HAS_NO_SECRETS =
            Types.subtypesOf("org\\.springframework\\.(data\\.domain\\.Sort|http\\.HttpMethod|util\\.MimeType)");

    private static final Predicate<Class<?>> ONE_SHOT = Types.subtypesOf(
            "java\\.io\\.(InputStream|Reader)|java\\.util\\.(Iterator|stream\\.BaseStream|concurrent\\.Future)|org\\.reactivestreams\\.Publisher"
                    + "|org\\.springframework\\..*\\.(InputStreamResource|StreamingResponseBody|ResponseBodyEmitter|DeferredResult|WebAsyncTask)");

    private final StoredFields stored;
    private final AllowedClasses allowed;
    private final BiPredicate<Object, String> isShown;
    private final List<Object> path = new ArrayList<>();
    private long size;
    private int harmless;
    private @Nullable String place;
    private @Nullable String hidden;
    private boolean skipsUnstorable;
    private boolean metSet;
    private boolean metOneShot;

    /** @param isShown takes a plain value and its text. One that fails it is left empty */
    FieldWriter(StoredFields stored, AllowedClasses allowed, BiPredicate<Object, String> isShown) {
        this.isShown = isShown;
        this.stored = stored;
        this.allowed = allowed;
    }

    @Nullable
    Object write(@Nullable Object value, Declared declared) {
        return write(value, declared, name -> true);
    }

    /** Whether the value has a set whose order can differ between instances, as that of text or numbers cannot. */
    boolean metSet() {
        return metSet;
    }

    /** As {@link #hidden}, for a value that it cannot write as a whole. It passes over the parts that it cannot keep. */
    @Nullable
    String findHidden(@Nullable Object value, Declared declared) {
        skipsUnstorable = true;
        write(value, declared);
        return hidden;
    }

    /** The first place where it has left text empty, if it has. */
    @Nullable
    String hidden() {
        return hidden;
    }

    /** Whether it failed on something that a mapper would use up, or that has not happened yet. */
    boolean metOneShot() {
        return metOneShot;
    }

    private @Nullable Object write(@Nullable Object given, Declared declared, Predicate<String> shows) {
        int depth = path.size();
        int harmlessBefore = harmless;
        try {
            return node(given, declared, shows);
        } catch (UnstorableException e) {
            if (!skipsUnstorable || size > Json.MAX_BYTES) {
                throw e;
            }
            path.subList(depth, path.size()).clear();
            harmless = harmlessBefore;
            return null;
        }
    }

    private @Nullable Object node(@Nullable Object given, Declared declared, Predicate<String> shows) {
        spend(PUNCTUATION);
        if (given == null) {
            return null;
        }
        if (!LazyValues.isLoaded(given)) {
            throw new UnstorableException("a " + declared + " is lazy, and not loaded");
        }
        Object value = LazyValues.unwrap(given);
        int depth = depthOf(value);
        if (depth >= 0) {
            return Map.of(ANCESTOR, Integer.toString(depth));
        }
        if (path.size() >= MAX_DEPTH) {
            throw new UnstorableException("it is nested more than " + MAX_DEPTH + " deep");
        }
        Class<?> expected = declared.boxed();
        Class<?> type = typeOf(value, expected);
        int step = HAS_NO_SECRETS.test(type) ? 1 : 0;
        path.add(value);
        harmless += step;
        Object content = content(value, declared.narrow(type), shows);
        harmless -= step;
        path.remove(path.size() - 1);
        return type == expected ? content : Map.of(CLASS + type.getName(), content);
    }

    /** Negative unless the value is one of those around the present one. */
    private int depthOf(@Nullable Object value) {
        int depth = path.size() - 1;
        while (depth >= 0 && path.get(depth) != value) {
            depth--;
        }
        return depth;
    }

    /** The class to make it again as. For most collections that says only whether it is a list, a set or a map. */
    private Class<?> typeOf(Object value, Class<?> declared) {
        Class<?> type = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
        PlainValue<?> plain = PlainValue.of(type);
        Wrapper<?> wrapper = Wrapper.of(type);
        Class<?> kind = kindOf(type);
        if (kind == null
                || ((Classes.extendsJdkCollection(type) || Classes.isOwnCollection(type))
                        && allowed.allows(type, declared))) {
            return plain != null ? plain.type() : wrapper != null ? wrapper.type() : type;
        }
        return kindOf(declared) == null || declared.isAssignableFrom(kind) ? kind : declared;
    }

    private static @Nullable Class<?> kindOf(Class<?> type) {
        if (Collection.class.isAssignableFrom(type)) {
            return Set.class.isAssignableFrom(type) ? Set.class : List.class;
        }
        return Map.class.isAssignableFrom(type) ? Map.class : null;
    }

    private Object content(Object value, Declared type, Predicate<String> shows) {
        Class<?> raw = type.boxed();
        PlainValue<?> plain = PlainValue.of(raw);
        Wrapper<?> wrapper = Wrapper.of(raw);
        if (plain != null) {
            return text(plain, value);
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (wrapper != null) {
            return parts(wrapper.parts(value), wrapper.partTypes().apply(type), shows);
        } else if (raw.isArray()) {
            return items(Classes.itemsOf(value), type.argument(0), shows);
        } else if (Classes.isOwnCollection(raw)) {
            return fields(value, type, name -> true);
        } else if (kindOf(raw) != null) {
            return collection(value, type, shows);
        }
        metOneShot = ONE_SHOT.test(raw);
        if (metOneShot || raw.isHidden() || Classes.isJdk(raw) || Classes.hasClosedState(raw)) {
            throw new UnstorableException("the fields of " + raw.getName() + " cannot be kept");
        }
        return fields(value, type, shows);
    }

    private String text(PlainValue<?> plain, Object value) {
        // Before the text is made, which for bytes takes more memory than they do.
        spend(PlainValue.lengthOf(value));
        String text = plain.write(value);
        if (harmless > 0 || isShown.test(value, text)) {
            return text;
        }
        hidden = requireNonNullElse(hidden, requireNonNullElse(place, "its content"));
        return value instanceof Number ? "0" : "";
    }

    private void spend(long bytes) {
        size += bytes;
        if (size > Json.MAX_BYTES) {
            throw new UnstorableException("its fields are longer than " + Json.MAX_BYTES + " bytes");
        }
    }

    private Object collection(Object value, Declared type, Predicate<String> shows) {
        List<@Nullable Object> items = new ArrayList<>();
        if (value instanceof Map<?, ?> map) {
            List<Declared> types =
                    List.of(type.as(Map.class).argument(0), type.as(Map.class).argument(1));
            map.forEach((key, item) -> {
                if (!(key instanceof String name) || shows.test(name)) {
                    items.add(parts(Arrays.asList(key, item), types, shows));
                }
            });
        } else {
            items.addAll(items((Collection<?>) value, type.as(Collection.class).argument(0), shows));
        }
        metSet |= value instanceof Set<?> set
                && set.size() > 1
                && !set.stream().allMatch(item -> item instanceof String || item instanceof Number);
        Collection<?> content = hasOrder(type.raw()) ? items : new LinkedHashSet<>(items);
        // Items that have no equals may be alike.
        content = content.size() == items.size() ? content : items;
        if (!Classes.extendsJdkCollection(type.raw())) {
            return content;
        }
        Map<String, @Nullable Object> fields = fields(value, type, name -> true);
        fields.put(ITEMS, content);
        return fields;
    }

    /** A comparator cannot be stored, so a copy that must sort itself is equal only if it finds the same order without one. */
    private static boolean hasOrder(Class<?> type) {
        return kindOf(type) == List.class
                || SortedSet.class.isAssignableFrom(type)
                || SortedMap.class.isAssignableFrom(type);
    }

    private List<@Nullable Object> items(Collection<?> items, Declared type, Predicate<String> shows) {
        List<@Nullable Object> written = new ArrayList<>();
        items.forEach(item -> written.add(write(item, type, shows)));
        return written;
    }

    private List<@Nullable Object> parts(List<?> parts, List<Declared> types, Predicate<String> shows) {
        List<@Nullable Object> written = new ArrayList<>(parts.size());
        for (int i = 0; i < parts.size(); i++) {
            written.add(write(parts.get(i), types.get(i), shows));
        }
        return written;
    }

    private Map<String, @Nullable Object> fields(Object value, Declared type, Predicate<String> shows) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        stored.of(type.raw()).forEach((name, each) -> {
            Object content = ReflectionUtils.getField(each.field(), value);
            if (shows.test(each.jsonName()) && (!each.pointsBack() || depthOf(content) >= 0)) {
                spend(name.length() + PUNCTUATION);
                place = type + "." + name;
                fields.put(name, write(content, type.field(each.field()), each.shows()));
            }
        });
        return fields;
    }
}
