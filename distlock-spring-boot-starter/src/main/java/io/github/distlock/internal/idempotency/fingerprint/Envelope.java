package io.github.distlock.internal.idempotency.fingerprint;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Types;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A type that counts by what its getters give, because its fields have headers and handles that differ in each delivery, or
 * do not show its content. It goes by name, since its library may be missing.
 *
 * @param inFormat2 false if that format has counted its fields
 * @param getters what counts of it
 */
record Envelope(String type, boolean inFormat2, List<String> getters) {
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
            of("jakarta.servlet.http.Part", "getSubmittedFileName", "getInputStream"),
            new Envelope("org.apache.rocketmq.common.message.Message", false, List.of("getBody")),
            new Envelope("org.apache.pulsar.client.api.Message", false, List.of("getKey", "getData")));

    private record Getter(Method method, boolean inFormat2) {}

    private static final Function<Class<?>, List<Getter>> GETTERS = Types.cached(type -> Types.hierarchy(type)
            .flatMap(owner -> ALL.stream()
                    .filter(envelope -> envelope.type.equals(owner.getName()))
                    .flatMap(envelope -> envelope.getters.stream()
                            .map(getter -> new Getter(ClassUtils.getMethod(owner, getter), envelope.inFormat2))))
            .toList());

    /** Empty if the value is no envelope. */
    static List<@Nullable Object> contentOf(Object value, boolean format2) {
        List<@Nullable Object> content = new ArrayList<>();
        for (Getter getter : GETTERS.apply(value.getClass())) {
            if (getter.method.getReturnType() == InputStream.class) {
                // Such a getter opens a new stream each time.
                content.add(Digests.Streamed.of(
                        () -> (InputStream) requireNonNull(ReflectionUtils.invokeMethod(getter.method, value))));
            } else if (getter.inFormat2 || !format2) {
                content.add(ReflectionUtils.invokeMethod(getter.method, value));
            }
        }
        return content;
    }

    private static Envelope of(String type, String... getters) {
        return new Envelope(type, true, List.of(getters));
    }
}
