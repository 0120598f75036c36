package io.github.distlock.internal.idempotency.result;

import java.io.OutputStream;
import java.lang.reflect.Member;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** JSON through {@code tools.jackson}. */
record Jackson3(JsonMapper mapper) implements Json {
    Jackson3(BeanFactory beans) {
        this(beans.getBeanProvider(JsonMapper.class)
                .getIfUnique(() -> JsonMapper.builder().findAndAddModules().build()));
    }

    static boolean isDefined(BeanFactory beans) {
        return beans.getBeanProvider(JsonMapper.class).getIfUnique() != null;
    }

    @Override
    public void write(@Nullable Object value, Type type, OutputStream out) {
        mapper.writerFor(mapper.constructType(type)).writeValue(out, value);
    }

    @Override
    public @Nullable Object read(byte[] json, Type type) {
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
    public Map<Member, String> properties(Class<?> type) {
        Map<Member, String> properties = new HashMap<>();
        mapper._serializationContext().findValueSerializer(type).properties().forEachRemaining(property -> {
            if (property.getMember() != null && property.getMember().getMember() != null) {
                properties.put(property.getMember().getMember(), property.getName());
            }
        });
        return properties;
    }

    @Override
    public @Nullable Class<?> mixIn(Class<?> type) {
        return mapper.serializationConfig().findMixInClassFor(type);
    }

    @Override
    public Json plain() {
        return new Jackson3(JsonMapper.builder()
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .build());
    }
}
