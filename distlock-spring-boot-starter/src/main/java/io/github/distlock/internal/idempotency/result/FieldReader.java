package io.github.distlock.internal.idempotency.result;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.Declared;
import io.github.distlock.internal.idempotency.value.PlainValue;
import io.github.distlock.internal.idempotency.value.Wrapper;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.CollectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Makes one value from the tree that {@link FieldWriter} wrote. A field that only one of them has is passed over, unless it seems renamed. */
final class FieldReader {

    /** The first that fits the declared type is used, so those that keep an order come first. */
    @SuppressWarnings("JdkObsolete") // A queue may hold null.
    private static final List<Supplier<Object>> COLLECTIONS =
            List.of(ArrayList::new, LinkedHashSet::new, LinkedHashMap::new, LinkedList::new, ConcurrentHashMap::new);

    private final StoredFields stored;
    private final AllowedClasses allowed;

    /** The values that are being filled. One that is made from its parts is null until then. */
    private final List<@Nullable Object> path = new ArrayList<>();

    FieldReader(StoredFields stored, AllowedClasses allowed) {
        this.stored = stored;
        this.allowed = allowed;
    }

    @Nullable
    Object read(@Nullable Object node, Declared declared) {
        if (node == null) {
            return Classes.defaultOf(declared.raw());
        }
        Class<?> expected = declared.boxed();
        Map.Entry<?, ?> only = node instanceof Map<?, ?> map && map.size() == 1
                ? map.entrySet().iterator().next()
                : Map.entry("", node);
        String mark = (String) only.getKey();
        Object value;
        if (mark.equals(FieldWriter.ANCESTOR)) {
            value = path.get(Integer.parseInt((String) only.getValue()));
        } else if (mark.startsWith(FieldWriter.CLASS)) {
            value = make(only.getValue(), declared.narrow(allowed.load(mark.substring(1), expected)));
        } else {
            value = make(node, declared);
        }
        if (!expected.isInstance(value)) {
            throw new UnstorableException("a " + declared + " cannot be made from its fields");
        }
        return value;
    }

    private Object make(Object node, Declared type) {
        path.add(null);
        Object value = content(node, type);
        path.remove(path.size() - 1);
        return value;
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    private Object content(Object node, Declared type) {
        Class<?> raw = type.boxed();
        PlainValue<?> plain = PlainValue.of(raw);
        Wrapper<?> wrapper = Wrapper.of(raw);
        if (plain != null) {
            return plain.read((String) node);
        } else if (raw.isEnum()) {
            return Enum.valueOf((Class) raw, (String) node);
        } else if (wrapper != null) {
            List<Declared> types = wrapper.partTypes().apply(type);
            return wrapper.maker()
                    .apply(IntStream.range(0, types.size())
                            .<@Nullable Object>mapToObj(i -> read(((List<?>) node).get(i), types.get(i)))
                            .toList());
        } else if (raw.isArray()) {
            return array((List<?>) node, type);
        } else if ((Collection.class.isAssignableFrom(raw) || Map.class.isAssignableFrom(raw))
                && !(Classes.isOwnCollection(raw) && node instanceof Map<?, ?>)) {
            return collection(node, type);
        } else if (Classes.isJdk(raw) || Modifier.isAbstract(raw.getModifiers())) {
            throw new UnstorableException("no class is named for a " + type);
        }
        return raw.isRecord() ? construct((Map<?, ?>) node, type) : fill(instantiate(raw), (Map<?, ?>) node, type);
    }

    private Object array(List<?> items, Declared type) {
        Object array = begin(Array.newInstance(type.raw().componentType(), items.size()));
        for (int i = 0; i < items.size(); i++) {
            Array.set(array, i, read(items.get(i), type.argument(0)));
        }
        return array;
    }

    @SuppressWarnings("unchecked")
    private Object collection(Object node, Declared type) {
        boolean isMap = Map.class.isAssignableFrom(type.raw());
        // Guava's immutable collections can be made in no other way.
        Method copyOf = Classes.isJdk(type.raw())
                ? null
                : ClassUtils.getStaticMethod(type.raw(), "copyOf", isMap ? Map.class : Collection.class);
        if (copyOf != null) {
            Object content = collection(node, type.as(isMap ? Map.class : Collection.class));
            return requireNonNull(ReflectionUtils.invokeMethod(copyOf, null, content));
        }
        Object made = begin(emptyCollection(type));
        List<?> items =
                (List<?>) (node instanceof Map<?, ?> fields ? requireNonNull(fields.get(FieldWriter.ITEMS)) : node);
        // A subclass's constructor may have added items.
        if (isMap) {
            Map<@Nullable Object, @Nullable Object> map = (Map<@Nullable Object, @Nullable Object>) made;
            Declared keys = type.as(Map.class).argument(0);
            Declared values = type.as(Map.class).argument(1);
            map.clear();
            items.forEach(pair -> map.put(read(((List<?>) pair).get(0), keys), read(((List<?>) pair).get(1), values)));
        } else {
            Collection<@Nullable Object> collection = (Collection<@Nullable Object>) made;
            Declared elements = type.as(Collection.class).argument(0);
            collection.clear();
            items.forEach(item -> collection.add(read(item, elements)));
        }
        return node instanceof Map<?, ?> fields ? fill(made, fields, type) : made;
    }

    private static Object emptyCollection(Declared type) {
        Class<?> raw = type.raw();
        return COLLECTIONS.stream()
                .map(Supplier::get)
                .filter(raw::isInstance)
                .findFirst()
                .orElseGet(() -> Map.class.isAssignableFrom(raw)
                        ? CollectionFactory.createMap(
                                raw, type.as(Map.class).argument(0).raw(), 0)
                        : CollectionFactory.createCollection(
                                raw, type.as(Collection.class).argument(0).raw(), 0));
    }

    private Object construct(Map<?, ?> fields, Declared type) {
        checkNames(fields, type.raw());
        RecordComponent[] components = type.raw().getRecordComponents();
        @Nullable Object[] values = new Object[components.length];
        Class<?>[] types = new Class<?>[components.length];
        for (int i = 0; i < components.length; i++) {
            Field field = requireNonNull(Classes.fields(type.raw()).get(components[i].getName()));
            types[i] = field.getType();
            values[i] = read(fields.get(field.getName()), type.field(field));
        }
        return BeanUtils.instantiateClass(requireNonNull(constructor(type.raw(), types)), values);
    }

    /** A constructor with no parameters gives a new field its initial value. A singleton with no state stays one. */
    private static Object instantiate(Class<?> type) {
        if (Classes.fields(type).isEmpty()) {
            for (Field constant : type.getDeclaredFields()) {
                if (constant.getType() == type
                        && Modifier.isStatic(constant.getModifiers())
                        && Modifier.isFinal(constant.getModifiers())) {
                    constant.setAccessible(true);
                    return requireNonNull(ReflectionUtils.getField(constant, null));
                }
            }
        }
        Constructor<?> plain = constructor(type);
        return plain == null ? Classes.allocate(type) : BeanUtils.instantiateClass(plain);
    }

    private static @Nullable Constructor<?> constructor(Class<?> type, Class<?>... parameters) {
        return Arrays.stream(type.getDeclaredConstructors())
                .filter(each -> Arrays.equals(each.getParameterTypes(), parameters))
                .findFirst()
                .orElse(null);
    }

    private Object fill(Object value, Map<?, ?> fields, Declared type) {
        checkNames(fields, type.raw());
        begin(value);
        // Collections come last, since the hash code of an item may use the other fields.
        Classes.fields(type.raw()).entrySet().stream()
                .filter(each -> fields.containsKey(each.getKey()))
                .sorted(Comparator.comparing(each -> fields.get(each.getKey()) instanceof List<?>))
                .forEachOrdered(each -> ReflectionUtils.setField(
                        each.getValue(), value, read(fields.get(each.getKey()), type.field(each.getValue()))));
        return value;
    }

    private void checkNames(Map<?, ?> fields, Class<?> type) {
        Map<?, ?> lost = new HashMap<>(fields);
        lost.keySet()
                .removeIf(name ->
                        name.equals(FieldWriter.ITEMS) || Classes.fields(type).containsKey(name));
        if (!lost.isEmpty()) {
            List<Class<?>> gained = stored.of(type).entrySet().stream()
                    .filter(each -> !fields.containsKey(each.getKey()))
                    .<Class<?>>map(each -> each.getValue().field().getType())
                    .toList();
            Renames.refuse(type, lost.values(), gained);
        }
    }

    private Object begin(Object value) {
        path.set(path.size() - 1, value);
        return value;
    }
}
