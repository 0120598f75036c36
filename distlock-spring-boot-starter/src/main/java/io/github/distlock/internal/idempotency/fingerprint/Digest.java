package io.github.distlock.internal.idempotency.fingerprint;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.PlainValue;
import io.github.distlock.internal.idempotency.value.Wrapper;
import io.github.distlock.internal.jpa.LazyValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EventObject;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.FileCopyUtils;
import org.springframework.util.MimeType;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A digest of one request that is the same on every instance and in every release. It goes by classes and fields, not by JSON,
 * so that neither the order of a set nor a mapper's settings change it, and a field that JSON hides still counts.
 */
final class Digest {
    private static final int MAX_DEPTH = 256;
    private static final int MAX_CYCLES = 100_000;

    private final List<Object> path = new ArrayList<>();
    private boolean inLazyValue;
    private int cycles;

    String of(@Nullable Object value) {
        if (value == null) {
            return "null";
        }
        return LazyValues.isLazy(value) ? ofLazy(value) : ofLoaded(value);
    }

    /**
     * It is loaded, so that it counts the same whether or not it was. The lazy values inside it are not, since they could lead
     * through a whole database.
     */
    private String ofLazy(Object value) {
        List<Object> identity = LazyValues.identityOf(value);
        boolean inEntity = path.stream().anyMatch(LazyValues::isEntity);
        if (inLazyValue || (identity != null && inEntity) || !LazyValues.tryToLoad(value)) {
            return Digests.of(named("lazy", all(requireNonNullElse(identity, List.of()))));
        }
        // A proxy stands for its entity, whose own collections count.
        inLazyValue = identity == null;
        String digest = ofLoaded(LazyValues.unwrap(value));
        inLazyValue = false;
        return digest;
    }

    private String ofLoaded(Object value) {
        for (int i = 0; i < path.size(); i++) {
            if (path.get(i) == value) {
                Assert.isTrue(
                        ++cycles < MAX_CYCLES, "The arguments have too many cycles for a fingerprint. Set fingerprint");
                return "up " + (path.size() - i);
            }
        }
        Assert.isTrue(
                path.size() < MAX_DEPTH, "The arguments are nested too deeply for a fingerprint. Set fingerprint");
        path.add(value);
        try {
            return Digests.of(parts(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            path.remove(path.size() - 1);
        }
    }

    private List<?> parts(Object value) throws IOException {
        List<?> special = specialParts(value);
        if (special != null) {
            return special;
        }
        Class<?> type = value.getClass();
        PlainValue<?> plain = PlainValue.of(type);
        Wrapper<?> wrapper = Wrapper.of(type);
        if (value instanceof InputStreamSource upload && !(value instanceof InputStreamResource)) {
            return List.of("upload", FileCopyUtils.copyToByteArray(upload.getInputStream()));
        } else if (value instanceof byte[] bytes) {
            return List.of("bytes", bytes);
        } else if (plain != null) {
            String text = plain.write(value instanceof BigDecimal decimal ? decimal.stripTrailingZeros() : value);
            return List.of(plain.type().getName(), chars(text));
        } else if (value instanceof Enum<?> constant) {
            return List.of(constant.getDeclaringClass().getName(), constant.name());
        } else if (wrapper != null) {
            return named(wrapper.type().getName(), all(wrapper.parts(value)));
        } else if (type.isArray()) {
            return named(type.getName(), all(Arrays.asList(ObjectUtils.toObjectArray(value))));
        } else if (value instanceof Collection<?> || value instanceof Map<?, ?>) {
            return Classes.extendsJdkCollection(type)
                    ? named(Digests.of(content(value)), fields(value))
                    : content(value);
        }
        return named(inherited(value), fields(value));
    }

    /** Null unless only a part of the value is the request. */
    private @Nullable List<?> specialParts(Object value) throws IOException {
        if (value instanceof MimeType mime) {
            Map<String, String> parameters = new HashMap<>();
            mime.getParameters().forEach((name, text) -> parameters.put(name.toLowerCase(Locale.ROOT), text));
            parameters.replace("charset", String.valueOf(mime.getCharset()));
            return named("mime", all(List.of(mime.getType(), mime.getSubtype(), parameters)));
        }
        List<@Nullable Object> content = Envelope.contentOf(value);
        return content == null ? null : named("envelope", all(content));
    }

    private List<?> content(Object collection) {
        if (!(collection instanceof Map<?, ?> map)) {
            List<String> items = all((Collection<?>) collection);
            return collection instanceof Set<?>
                    ? named("set", items.stream().sorted().toList())
                    : named("list", items);
        }
        List<String> entries = new ArrayList<>();
        map.forEach((key, item) -> entries.add(of(key) + "=" + of(item)));
        return named("map", entries.stream().sorted().toList());
    }

    /** Stands for the state that is in the JDK's closed fields. */
    private String inherited(Object value) {
        Class<?> base = Classes.jdkBase(value.getClass());
        PlainValue<?> plain = PlainValue.of(base);
        if (!Classes.hasClosedState(base)) {
            return "";
        } else if (value instanceof EventObject event) {
            Object source = event.getSource();
            boolean publisher = source instanceof BeanFactory
                    || AnnotatedElementUtils.hasAnnotation(source.getClass(), Component.class);
            return publisher ? "" : of(source);
        } else if (value instanceof Throwable failure) {
            return of(failure.getMessage());
        } else if (plain != null) {
            return plain.write(value);
        }
        // The text of a class inside the JDK, such as a DOM node, need not have its content.
        Assert.isTrue(
                base.getName().startsWith("java")
                        && ClassUtils.getMethod(base, "toString").getDeclaringClass() != Object.class,
                () -> "The content of a " + base.getName() + " cannot be read for a fingerprint. Set fingerprint");
        return value.toString();
    }

    /** Its class and fields, less an event's time. One that is unset is left out, so that a request can gain a field. */
    private List<String> fields(Object value) {
        List<String> fields = new ArrayList<>();
        Classes.fields(value.getClass()).forEach((name, field) -> {
            Object content = ReflectionUtils.getField(field, value);
            if (!Modifier.isTransient(field.getModifiers())
                    && field.getDeclaringClass() != ApplicationEvent.class
                    && content != null
                    && !content.equals(Classes.defaultOf(field.getType()))
                    && !CachedFields.holdsNoData(field, value, content)) {
                fields.add(name + "=" + of(content));
            }
        });
        Collections.sort(fields);
        // A lambda's class has another name in each JVM.
        return named(value.getClass().isHidden() ? "lambda" : value.getClass().getName(), fields);
    }

    private List<String> all(Collection<?> values) {
        List<String> digests = new ArrayList<>();
        for (Object value : values) {
            digests.add(of(value));
        }
        return digests;
    }

    /** A charset would turn every broken surrogate into the same question mark. */
    private static byte[] chars(String text) {
        ByteBuffer bytes = ByteBuffer.allocate(2 * text.length());
        bytes.asCharBuffer().put(text);
        return bytes.array();
    }

    private static List<String> named(String kind, List<String> parts) {
        return Stream.concat(Stream.of(kind), parts.stream()).toList();
    }
}
