package io.github.distlock.internal.idempotency.fingerprint;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.PlainValue;
import io.github.distlock.internal.idempotency.value.Wrapper;
import io.github.distlock.internal.jpa.LazyValues;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EventObject;
import java.util.HashMap;
import java.util.IdentityHashMap;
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
import org.springframework.util.MimeType;
import org.springframework.util.ReflectionUtils;

/**
 * A digest of one request that is the same on every instance and in every release. It goes by classes and fields, not by JSON,
 * so that neither the order of a set nor a mapper's settings change it, and a field that JSON hides still counts.
 */
final class Digest {
    private static final int MAX_DEPTH = 256;
    private static final int MAX_CYCLES = 100_000;

    private static final int MAX_VALUES = 5_000_000;

    /** Remembering a cheaper value would cost more memory than it saves time. */
    private static final int WORTH_REMEMBERING = 32;

    private final boolean format2;
    private final List<Object> path = new ArrayList<>();
    private final IdentityHashMap<Object, String> known = new IdentityHashMap<>();
    private boolean inLazyValue;
    private int cycles;
    private int lazyValues;
    private int values;

    /** About how many small values the work so far would have covered. */
    private long cost;

    /** @param format2 whether it is for a record of that format, which must be digested as it was then */
    Digest(boolean format2) {
        this.format2 = format2;
    }

    static void checkCount(int values) {
        Assert.isTrue(
                values <= MAX_VALUES,
                "The arguments have more than " + MAX_VALUES + " values, too many for a fingerprint. Set fingerprint");
    }

    String of(@Nullable Object value) {
        checkCount(++values);
        cost++;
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
        lazyValues++;
        List<Object> identity = LazyValues.identityOf(value);
        boolean inEntity = path.stream().anyMatch(LazyValues::isEntity);
        if (inLazyValue || (identity != null && inEntity) || !LazyValues.tryToLoad(value)) {
            return list("lazy", requireNonNullElse(identity, List.of()));
        }
        // A proxy stands for its entity, whose own collections count.
        inLazyValue = identity == null;
        String digest = ofLoaded(LazyValues.unwrap(value));
        inLazyValue = false;
        return digest;
    }

    private String ofLoaded(Object value) {
        String remembered = known.get(value);
        if (remembered != null) {
            return remembered;
        }
        for (int i = 0; i < path.size(); i++) {
            if (path.get(i) == value) {
                Assert.isTrue(
                        ++cycles < MAX_CYCLES, "The arguments have too many cycles for a fingerprint. Set fingerprint");
                return "up " + (path.size() - i);
            }
        }
        Assert.isTrue(
                path.size() < MAX_DEPTH, "The arguments are nested too deeply for a fingerprint. Set fingerprint");
        long before = cost;
        int contextBefore = cycles + lazyValues;
        path.add(value);
        String digest = digest(value);
        path.remove(path.size() - 1);
        // A cycle or a lazy value counts by the way on which it was reached.
        if (cost - before >= WORTH_REMEMBERING && cycles + lazyValues == contextBefore) {
            known.put(value, digest);
        }
        return digest;
    }

    private String digest(Object value) {
        Class<?> type = value.getClass();
        List<@Nullable Object> envelope = Envelope.contentOf(value, format2);
        PlainValue<?> plain = PlainValue.of(type);
        Wrapper<?> wrapper = Wrapper.of(type);
        if (value instanceof MimeType mime) {
            Map<String, String> parameters = new HashMap<>();
            mime.getParameters().forEach((name, text) -> parameters.put(name.toLowerCase(Locale.ROOT), text));
            parameters.replace("charset", String.valueOf(mime.getCharset()));
            return list("mime", List.of(mime.getType(), mime.getSubtype(), parameters));
        } else if (!envelope.isEmpty()) {
            return list("envelope", envelope);
        } else if (value instanceof InputStreamSource upload && !(value instanceof InputStreamResource)) {
            return large("upload", Digests.Streamed.of(upload));
        } else if (value instanceof Digests.Streamed) {
            return large("bytes", value);
        } else if (value instanceof byte[] bytes) {
            cost += bytes.length / 64;
            return Digests.of(List.of("bytes", bytes));
        } else if (plain != null) {
            return text(
                    plain.type().getName(),
                    plain.write(value instanceof BigDecimal decimal ? decimal.stripTrailingZeros() : value));
        } else if (value instanceof Enum<?> constant) {
            return Digests.of(List.of(constant.getDeclaringClass().getName(), constant.name()));
        } else if (wrapper != null) {
            return list(wrapper.type().getName(), wrapper.parts(value));
        } else if (type.isArray()) {
            return list(type.getName(), Classes.itemsOf(value));
        } else if (value instanceof Collection<?> || value instanceof Map<?, ?>) {
            return Classes.extendsJdkCollection(type) || (!format2 && Classes.isOwnCollection(type))
                    ? named(content(value), fields(value))
                    : content(value);
        }
        return named(inherited(value), fields(value));
    }

    private String content(Object collection) {
        List<String> entries = new ArrayList<>();
        if (collection instanceof Map<?, ?> map) {
            map.forEach((key, item) -> entries.add(of(key) + "=" + of(item)));
        } else if (collection instanceof Set<?> set) {
            set.forEach(item -> entries.add(of(item)));
        } else {
            return list("list", (Collection<?>) collection);
        }
        Collections.sort(entries);
        return named(collection instanceof Map<?, ?> ? "map" : "set", entries);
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
        fields.add(0, value.getClass().isHidden() ? "lambda" : value.getClass().getName());
        return fields;
    }

    private String list(String kind, Collection<?> items) {
        checkCount(values + items.size());
        Digests.Builder digest = new Digests.Builder();
        digest.add(kind);
        items.forEach(item -> digest.add(of(item)));
        return digest.build();
    }

    private String text(String kind, String text) {
        cost += text.length() / 32;
        return Digests.of(List.of(kind, new Utf16(text)));
    }

    private String large(String kind, Object stream) {
        cost += WORTH_REMEMBERING;
        return Digests.of(List.of(kind, stream));
    }

    private static String named(String kind, List<String> parts) {
        return Digests.of(Stream.concat(Stream.of(kind), parts.stream()).toList());
    }

    /** A charset would turn every broken surrogate into the same question mark. */
    private record Utf16(String text) implements Digests.Streamed {
        private static final int CHUNK = 4096;

        @Override
        public int length() {
            return 2 * text.length();
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            for (int from = 0; from < text.length(); from += CHUNK) {
                int to = Math.min(from + CHUNK, text.length());
                ByteBuffer bytes = ByteBuffer.allocate(2 * (to - from));
                bytes.asCharBuffer().put(text, from, to);
                out.write(bytes.array());
            }
        }
    }
}
