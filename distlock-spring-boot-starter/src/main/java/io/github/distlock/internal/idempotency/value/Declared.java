package io.github.distlock.internal.idempotency.value;

import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * The type that the code declares for a value, with no variable left in it. Spring's {@code ResolvableType} looks an open variable
 * up in the types around it, and so takes the inner {@code T} of a {@code Result<Result<?>>} for the outer one.
 *
 * @param arguments empty for a raw type. An array has its component here
 */
public record Declared(Class<?> raw, List<Declared> arguments) {

    private static final Declared OBJECT = new Declared(Object.class, List.of());
    private static final Declared MARKER = new Declared(Declared.class, List.of());

    public static Declared of(Type type) {
        return OBJECT.resolve(type);
    }

    public Class<?> boxed() {
        return ClassUtils.resolvePrimitiveIfNecessary(raw);
    }

    public Declared argument(int index) {
        return index < arguments.size() ? arguments.get(index) : OBJECT;
    }

    public Declared field(Field field) {
        return as(field.getDeclaringClass()).resolve(field.getGenericType());
    }

    public Declared returnType(Method method) {
        return as(method.getDeclaringClass()).resolve(method.getGenericReturnType());
    }

    public Declared as(Class<?> supertype) {
        if (raw == supertype) {
            return this;
        }
        return Stream.concat(Stream.ofNullable(raw.getGenericSuperclass()), Arrays.stream(raw.getGenericInterfaces()))
                .map(this::resolve)
                .filter(parent -> supertype.isAssignableFrom(parent.raw))
                .findFirst()
                .map(parent -> parent.as(supertype))
                .orElse(OBJECT);
    }

    /** Makes {@code PageImpl<Order>} of {@code Page<Order>}. It marks each parameter, and sees where that turns up in this type. */
    public Declared narrow(Class<?> actual) {
        if (actual == boxed()) {
            return this;
        }
        int count = actual.getTypeParameters().length;
        if (count == 0 || arguments.isEmpty()) {
            return of(actual);
        }
        List<Declared> found = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            List<Declared> marked = new ArrayList<>(Collections.nCopies(count, OBJECT));
            marked.set(i, MARKER);
            int place = new Declared(actual, marked).as(raw).arguments.indexOf(MARKER);
            found.add(place < 0 ? OBJECT : argument(place));
        }
        return new Declared(actual, found);
    }

    @Override
    public String toString() {
        return raw.getTypeName();
    }

    /** For a type that is written in this type's class. */
    private Declared resolve(Type type) {
        if (type instanceof ParameterizedType generic) {
            return new Declared(
                    (Class<?>) generic.getRawType(),
                    Arrays.stream(generic.getActualTypeArguments())
                            .map(this::resolve)
                            .toList());
        } else if (type instanceof WildcardType wildcard) {
            return resolve(wildcard.getUpperBounds()[0]);
        } else if (type instanceof TypeVariable<?> variable) {
            Class<?> bound = ResolvableType.forType(variable).toClass();
            int index = Arrays.asList(raw.getTypeParameters()).indexOf(variable);
            Declared given = index < 0 ? OBJECT : argument(index);
            return given.equals(MARKER) || bound.isAssignableFrom(given.raw) ? given : of(bound);
        }
        Type component = type instanceof GenericArrayType array
                ? array.getGenericComponentType()
                : ((Class<?>) type).componentType();
        if (component == null) {
            return new Declared((Class<?>) type, List.of());
        }
        Declared item = resolve(component);
        return new Declared(item.raw.arrayType(), List.of(item));
    }
}
