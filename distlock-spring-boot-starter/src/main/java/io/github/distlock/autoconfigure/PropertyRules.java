package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;

/**
 * Advises Boot's binding of our properties. A duration needs its unit, a placeholder needs its value, and no error quotes a text
 * that may be a password. Under {@code redis} a wrong value is only noted, for {@link RedisSettings} to judge.
 */
final class PropertyRules implements ConfigurationPropertiesBindHandlerAdvisor {
    private final PropertyNames names;
    private final Map<String, SetupException> redisProblems = new LinkedHashMap<>();

    PropertyRules(Environment environment) {
        this.names = new PropertyNames(environment);
    }

    Map<String, SetupException> redisProblems() {
        return redisProblems;
    }

    @Override
    public BindHandler apply(BindHandler boots) {
        return new AbstractBindHandler(boots) {
            private boolean redis;
            private boolean ours;

            @Override
            public <T> @Nullable Bindable<T> onStart(
                    ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
                if (context.getDepth() == 0) {
                    redis = target.getType().toClass() == RedisProperties.class;
                    ours = redis || name.toString().matches("distlock(\\..*)?");
                }
                return super.onStart(name, target, context);
            }

            @Override
            public @Nullable Object onSuccess(
                    ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
                return super.onSuccess(name, target, context, ours ? checked(name.toString(), result) : result);
            }

            @Override
            public @Nullable Object onFailure(
                    ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
                    throws Exception {
                if (!ours || context.getDepth() == 0 || error instanceof BindException) {
                    return super.onFailure(name, target, context, error);
                }
                try {
                    return recover(name.toString(), target.getBoxedType().toClass(), error);
                } catch (SetupException problem) {
                    if (!redis) {
                        throw problem;
                    }
                    redisProblems.put(name.toString(), problem);
                    return null;
                }
            }
        };
    }

    private Object checked(String name, Object result) {
        if (result instanceof String text && text.matches("(?s).*\\$\\{[\\w.-]+}.*")) {
            throw new SetupException(
                    name + " has a ${...} placeholder with no value",
                    "Set the variable, or give a default as in ${NAME:}");
        }
        Object value = result instanceof Duration ? duration(name) : result;
        RedisSettings.check(name, value);
        return value;
    }

    /** Our rule for durations takes more than Boot's, such as spaces around the text. Any other error is thrown in our words. */
    private Object recover(String name, Class<?> type, Exception error) {
        if (error instanceof SetupException problem) {
            throw problem;
        } else if (type == Duration.class) {
            return checked(name, Duration.ZERO);
        } else if (type == String.class || !BeanUtils.isSimpleValueType(type)) {
            throw new SetupException(name + " could not be read", "Check its form, and the indentation around it");
        }
        throw new SetupException(
                name + " is '" + requireNonNullElse(names.text(name), "") + "'",
                type.isEnum()
                        ? "Use one of "
                                + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT)
                        : type == Boolean.class ? "Use true or false" : "Use a whole number");
    }

    /**
     * Under {@code redis} a bare number is milliseconds, as it is for every other Redis client. A warning can be "off", which
     * YAML turns into "false".
     */
    private Duration duration(String name) {
        String text = requireNonNullElse(names.text(name), "").strip();
        return name.endsWith(".warn-after") && text.matches("(?i)off|false|")
                ? Duration.ZERO
                : Durations.parse(name, name.startsWith("redis.") && text.matches("\\d+") ? text + "ms" : text);
    }
}
