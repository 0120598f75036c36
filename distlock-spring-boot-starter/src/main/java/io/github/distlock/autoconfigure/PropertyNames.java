package io.github.distlock.autoconfigure;

import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Looks at the environment by name: for properties that are not ours, and for typos in ours. */
record PropertyNames(Environment environment) {
    static @Nullable String blankToNull(@Nullable String text) {
        return StringUtils.hasText(text) ? text : null;
    }

    Binder binder() {
        return Binder.get(environment);
    }

    /** Any property, or null if it is blank. */
    @Nullable
    String text(String name) {
        return blankToNull(binder().bind(name, String.class).orElse(null));
    }

    /** Whether it has a value, or a list has a first one. */
    boolean has(String name) {
        return text(name) != null || text(name + "[0]") != null;
    }

    /** The names under the root that have a value but that none of the properties classes declares, less environment variables. */
    List<String> unknown(String root, List<Class<?>> types) {
        Set<ConfigurationPropertyName> known = new HashSet<>();
        for (Class<?> type : types) {
            String prefix = type.getAnnotation(ConfigurationProperties.class).value();
            declare(ConfigurationPropertyName.of(prefix), type, known);
        }
        Set<String> unknown = new TreeSet<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names
                    && new UnboundElementsSourceFilter().apply(source)) {
                names.stream()
                        .filter(ConfigurationPropertyName.of(root)::isAncestorOf)
                        .filter(name -> !known.contains(
                                name.isNumericIndex(name.getNumberOfElements() - 1)
                                        ? name.getParent().append("0")
                                        : name))
                        .flatMap(name -> Stream.ofNullable(source.getConfigurationProperty(name)))
                        .filter(property -> !property.getValue().toString().isBlank())
                        .forEach(property -> unknown.add(property.getName().toString()));
            }
        }
        return List.copyOf(unknown);
    }

    /** The name of a list's first element stands for them all. */
    private static void declare(ConfigurationPropertyName prefix, Class<?> type, Set<ConfigurationPropertyName> known) {
        for (RecordComponent component : type.getRecordComponents()) {
            ConfigurationPropertyName name = prefix.append(component.getName().toLowerCase(Locale.ROOT));
            known.add(name);
            if (component.getType() == List.class) {
                known.add(name.append("0"));
            } else if (component.getType().isRecord()) {
                declare(name, component.getType(), known);
            }
        }
    }
}
