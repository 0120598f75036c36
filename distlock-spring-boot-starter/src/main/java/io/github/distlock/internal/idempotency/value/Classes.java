package io.github.distlock.internal.idempotency.value;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Types;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.SpringObjenesis;

/** Reflection on the classes of requests and results. The JDK's own fields are closed, so it never looks at those. */
public final class Classes {
    private static final Pattern JDK_MODULE = Pattern.compile("(java|jdk)\\..*");
    private static final Pattern ACCESSOR_PREFIX = Pattern.compile("^(_|((get|set)(Is)?|is)(?=\\p{Lu}))");
    private static final Pattern LIBRARY = Pattern.compile(
            "(kotlin|scala|com\\.(google|alibaba|fasterxml)|tools\\.jackson|cn\\.hutool|io\\.vavr|it\\.unimi"
                    + "|org\\.(springframework|hibernate|apache|eclipse|bson))\\..*");
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final Function<Class<?>, Map<String, Field>> FIELDS = Types.cached(Classes::findFields);
    private static final Function<Class<?>, Boolean> JDK = Types.cached(type ->
            JDK_MODULE.matcher(String.valueOf(type.getModule().getName())).matches());
    private static final Function<Class<?>, Boolean> CLOSED = Types.cached(type -> Types.hierarchy(jdkBase(type))
            .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
            .anyMatch(Classes::isState));

    private static final Function<Class<?>, Boolean> OWN_COLLECTION =
            Types.cached(type -> (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type))
                    && !type.isAnonymousClass()
                    && !extendsJdkCollection(type)
                    && fields(type).values().stream()
                            .anyMatch(field -> !LIBRARY.matcher(
                                            field.getDeclaringClass().getName())
                                    .matches()));

    private Classes() {}

    public static boolean isJdk(Class<?> type) {
        return JDK.apply(type);
    }

    /** The class itself, or its nearest superclass that is the JDK's. */
    public static Class<?> jdkBase(Class<?> type) {
        return isJdk(type) ? type : jdkBase(requireNonNullElse(type.getSuperclass(), Object.class));
    }

    /** Whether a part of its state is in the JDK's fields. */
    public static boolean hasClosedState(Class<?> type) {
        return CLOSED.apply(type);
    }

    /** Whether it is a named subclass of a class such as {@code HashMap}, and so may be more than its content. */
    public static boolean extendsJdkCollection(Class<?> type) {
        Class<?> base = jdkBase(type);
        return base != type
                && !type.isAnonymousClass()
                && !Modifier.isAbstract(base.getModifiers())
                && (Collection.class.isAssignableFrom(base) || Map.class.isAssignableFrom(base));
    }

    /**
     * Whether it is a collection that keeps its items itself, in fields that may hold more than those. The collections of well-known
     * libraries are just their content.
     */
    public static boolean isOwnCollection(Class<?> type) {
        return OWN_COLLECTION.apply(type);
    }

    /** What Kotlin's {@code Result} stands for, which generic code has in a box. Any other value stands for itself. */
    public static @Nullable Object unboxed(@Nullable Object value) {
        return value != null && value.getClass().getName().equals("kotlin.Result")
                ? Types.call(value, "unbox-impl")
                : value;
    }

    /** A view of any array, which boxes one item at a time. */
    public static List<@Nullable Object> itemsOf(Object array) {
        return new AbstractList<@Nullable Object>() {
            @Override
            public @Nullable Object get(int index) {
                return Array.get(array, index);
            }

            @Override
            public int size() {
                return Array.getLength(array);
            }
        };
    }

    /** The instance fields by name. One that a subclass hides has {@code super.} before its name. */
    public static Map<String, Field> fields(Class<?> type) {
        return FIELDS.apply(type);
    }

    /** The name that a field shares with its getter and setter. */
    public static String propertyOf(Member member) {
        return propertyOf(member.getName());
    }

    public static String propertyOf(String member) {
        return ACCESSOR_PREFIX.matcher(member).replaceFirst("").toLowerCase(Locale.ROOT);
    }

    /** What a field of this type holds before it is set. */
    public static @Nullable Object defaultOf(Class<?> type) {
        return type.isPrimitive() ? Array.get(Array.newInstance(type, 1), 0) : null;
    }

    /** An instance on which no constructor has run. */
    public static Object allocate(Class<?> type) {
        return OBJENESIS.newInstance(type);
    }

    private static Map<String, Field> findFields(Class<?> type) {
        Map<String, Field> fields = new LinkedHashMap<>();
        for (Class<?> each = type; each != null && !isJdk(each); each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (isState(field)) {
                    field.setAccessible(true);
                    String name = field.getName();
                    while (fields.putIfAbsent(name, field) != null) {
                        name = "super." + name;
                    }
                }
            }
        }
        return fields;
    }

    /** What a local class has captured is state, where its outer instance is not. */
    private static boolean isState(Field field) {
        return !Modifier.isStatic(field.getModifiers())
                && (!field.isSynthetic() || field.getName().startsWith("val$"));
    }
}
