package io.github.distlock.internal.idempotency.result;

import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.PlainValue;
import io.github.distlock.internal.idempotency.value.Wrapper;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The classes that stored bytes may name: plain JDK values, and the subtypes of the declared type. A JDK type such as
 * {@code Object} has subtypes in every library, so for one of those only the application's own are allowed.
 *
 * @param packages the application's, each with its subpackages
 */
record AllowedClasses(List<String> packages, @Nullable ClassLoader loader) {

    private static final Set<Class<?>> HARMLESS = Set.of(Object.class, List.class, Set.class, Map.class);

    /** A controller that declares a wildcard still returns these, and the web stack treats them in its own way. */
    private static final Set<String> WEB_VALUES =
            Set.of("org.springframework.http.ProblemDetail", "org.springframework.http.HttpStatus");

    /** The class is not initialised. */
    Class<?> load(String name, Class<?> declared) {
        Class<?> type;
        try {
            type = ClassUtils.forName(name, loader);
        } catch (ClassNotFoundException | LinkageError e) {
            throw new UnstorableException("a class that is named for a " + declared.getTypeName() + " does not exist");
        }
        if (!allows(type, declared)) {
            throw new UnstorableException(type.getTypeName() + " is not allowed for a " + declared.getTypeName()
                    + ": it must be a subtype of that, and for a JDK type also be in the packages " + packages);
        }
        return type;
    }

    boolean allows(Class<?> type, Class<?> declared) {
        if (type.isArray()) {
            return allows(type.componentType(), declared.isArray() ? declared.componentType() : Object.class);
        }
        if (PlainValue.of(type) != null || Wrapper.of(type) != null || HARMLESS.contains(type) || type.isPrimitive()) {
            return true;
        }
        return declared.isAssignableFrom(type)
                && (Classes.isJdk(type)
                        ? type.isEnum() || Modifier.isAbstract(type.getModifiers())
                        : !Classes.isJdk(declared) || isOwn(type) || WEB_VALUES.contains(type.getName()));
    }

    private boolean isOwn(Class<?> type) {
        return packages.stream().anyMatch(own -> (type.getPackageName() + ".").startsWith(own + "."));
    }
}
