package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Types;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.FileCopyUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A type that counts by what its getters give, because its fields have headers and handles that differ in each delivery, or
 * do not show its content. It goes by name, since its library may be missing.
 *
 * @param getters what counts of it
 */
record Envelope(String type, List<String> getters) {
    private static final List<Envelope> ALL = List.of(
            of("org.springframework.messaging.Message", "getPayload"),
            of("org.springframework.http.HttpEntity", "getBody"),
            of("org.springframework.amqp.core.Message", "getBody"),
            of("org.apache.kafka.clients.consumer.ConsumerRecord", "key", "value"),
            of("jakarta.jms.TextMessage", "getText"),
            of("jakarta.jms.ObjectMessage", "getObject"),
            of("java.security.Key", "getAlgorithm", "getEncoded"),
            of("com.google.common.collect.Multimap", "asMap"),
            of("com.google.common.collect.Table", "rowMap"),
            of("com.google.common.collect.RangeSet", "asRanges"),
            of("jakarta.servlet.http.Part", "getSubmittedFileName", "getInputStream"));

    private static final Function<Class<?>, List<Method>> GETTERS = Types.cached(type -> Types.hierarchy(type)
            .flatMap(owner -> ALL.stream()
                    .filter(envelope -> envelope.type.equals(owner.getName()))
                    .flatMap(envelope -> envelope.getters.stream())
                    .map(getter -> ClassUtils.getMethod(owner, getter)))
            .toList());

    /** Null if the value is no envelope. */
    static @Nullable List<@Nullable Object> contentOf(Object value) throws IOException {
        List<@Nullable Object> content = new ArrayList<>();
        for (Method getter : GETTERS.apply(value.getClass())) {
            Object part = ReflectionUtils.invokeMethod(getter, value);
            // Such a getter opens a new stream each time.
            content.add(
                    getter.getReturnType() == InputStream.class
                            ? FileCopyUtils.copyToByteArray((InputStream) part)
                            : part);
        }
        return content.isEmpty() ? null : content;
    }

    private static Envelope of(String type, String... getters) {
        return new Envelope(type, List.of(getters));
    }
}
