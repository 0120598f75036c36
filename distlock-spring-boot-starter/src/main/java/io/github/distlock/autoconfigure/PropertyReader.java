package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Reads properties through Boot's {@link Binder}. {@code @EnableConfigurationProperties} would bind them too, but its
 * errors quote values, which may be passwords, and it takes a bare number for a duration.
 */
final class PropertyReader {

    private final Binder binder;

    PropertyReader(Environment environment) {
        this.binder = Binder.get(environment);
    }

    /** Any property, or null if it is blank. */
    @Nullable
    String text(String name) {
        return Settings.blankToNull(binder.bind(name, String.class).orElse(null));
    }

    /** Whether it has a value, or a list has a first one. */
    boolean has(String name) {
        return text(name) != null || text(name + "[0]") != null;
    }

    List<String> list(String name) {
        return binder.bind(name, Bindable.listOf(String.class)).orElseGet(List::of);
    }

    <T> T value(String name, Class<T> type, T otherwise) {
        return binder.bind(name, type).orElseGet(() -> otherwise);
    }

    /** The names under the prefix that have a value but are none of ours, leaving out environment variables. */
    List<String> unknownNames(String prefix, Class<?> type) {
        try {
            binder.bind(
                    prefix,
                    Bindable.of(type),
                    new Rules(
                            new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter()),
                            (name, value) -> {},
                            new HashMap<>()));
            return List.of();
        } catch (BindException e) {
            return ((UnboundConfigurationPropertiesException) requireNonNull(e.getCause()))
                    .getUnboundProperties().stream()
                            .filter(property -> !property.getValue().toString().isBlank())
                            .map(property -> property.getName().toString())
                            .toList();
        }
    }

    /**
     * Gives each property that is wrong its default, and adds its problem to the map.
     *
     * @param check sees each value with its name, and throws {@link SetupException} for a wrong one
     */
    <T> T bind(String prefix, Class<T> type, BiConsumer<String, Object> check, Map<String, SetupException> problems) {
        return binder.bind(prefix, Bindable.of(type), new Rules(BindHandler.DEFAULT, check, problems))
                .orElseGet(() -> new Binder().bindOrCreate(prefix, type));
    }

    /** Applies our rule for durations, and words the binder's errors. */
    private final class Rules extends AbstractBindHandler {
        private final BiConsumer<String, Object> check;
        private final Map<String, SetupException> problems;

        Rules(BindHandler parent, BiConsumer<String, Object> check, Map<String, SetupException> problems) {
            super(parent);
            this.check = check;
            this.problems = problems;
        }

        @Override
        public Object onSuccess(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
            super.onSuccess(name, target, context, result);
            if (result instanceof String text && text.matches("(?s).*\\$\\{[\\w.-]+}.*")) {
                throw new SetupException(
                        name + " has a ${...} placeholder with no value",
                        "Set the variable, or give a default as in ${NAME:}");
            }
            Object value = result instanceof Duration ? duration(name) : result;
            check.accept(name.toString(), value);
            return value;
        }

        @Override
        public @Nullable Object onFailure(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) {
            if (error instanceof UnboundConfigurationPropertiesException unknown && context.getDepth() == 0) {
                throw unknown;
            }
            Class<?> type =
                    ClassUtils.resolvePrimitiveIfNecessary(target.getType().toClass());
            super.onSuccess(name, target, context, type); // The name is a known one, whatever its value.
            try {
                if (type == Duration.class) { // Our rule takes more than the binder's, such as spaces around the text.
                    return onSuccess(name, target, context, Duration.ZERO);
                }
                problems.put(
                        name.toString(), error instanceof SetupException problem ? problem : unreadable(name, type));
            } catch (SetupException problem) {
                problems.put(name.toString(), problem);
            }
            return null;
        }

        /** Without the binder's error, whose message may have a password. */
        private SetupException unreadable(ConfigurationPropertyName name, Class<?> type) {
            if (type == String.class || !BeanUtils.isSimpleValueType(type)) {
                return new SetupException(name + " could not be read", "Check its form, and the indentation around it");
            }
            String fix = type.isEnum()
                    ? "Use one of " + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT)
                    : type == Boolean.class ? "Use true or false" : "Use a whole number";
            return new SetupException(name + " is '" + requireNonNullElse(text(name.toString()), "") + "'", fix);
        }

        /**
         * Under {@code redis} a bare number is milliseconds, as it is for every other Redis client. A warning can be "off", which
         * YAML turns into "false".
         */
        private Duration duration(ConfigurationPropertyName name) {
            String text = requireNonNullElse(text(name.toString()), "").strip();
            if (name.toString().endsWith(".warn-after") && text.matches("(?i)off|false|")) {
                return Duration.ZERO;
            }
            return Durations.parse(
                    name.toString(), name.toString().startsWith("redis.") && text.matches("\\d+") ? text + "ms" : text);
        }
    }
}
