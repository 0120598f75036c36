package io.github.distlock.internal.idempotency.result;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Member;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** JSON through {@code com.fasterxml.jackson}. */
record Jackson2(ObjectMapper mapper) implements Json {
    Jackson2(BeanFactory beans) {
        this(beans.getBeanProvider(ObjectMapper.class).getIfUnique(() -> new ObjectMapper().findAndRegisterModules()));
    }

    static boolean isDefined(BeanFactory beans) {
        return beans.getBeanProvider(ObjectMapper.class).getIfUnique() != null;
    }

    @Override
    public void write(@Nullable Object value, Type type, OutputStream out) throws IOException {
        mapper.writerFor(mapper.constructType(type))
                .without(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                .writeValue(out, value);
    }

    @Override
    public @Nullable Object read(byte[] json, Type type) throws IOException {
        return mapper.readerFor(mapper.constructType(type))
                .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .withoutFeatures(
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                        DeserializationFeature.FAIL_ON_IGNORED_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
                        DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                .readValue(json);
    }

    @Override
    public Map<Member, String> properties(Class<?> type) throws IOException {
        Map<Member, String> properties = new HashMap<>();
        mapper.getSerializerProviderInstance()
                .findValueSerializer(type)
                .properties()
                .forEachRemaining(property -> {
                    if (property.getMember() != null && property.getMember().getMember() != null) {
                        properties.put(property.getMember().getMember(), property.getName());
                    }
                });
        return properties;
    }

    @Override
    public @Nullable Class<?> mixIn(Class<?> type) {
        return mapper.findMixInClassFor(type);
    }

    @Override
    public Json plain() {
        return new Jackson2(new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS));
    }
}
