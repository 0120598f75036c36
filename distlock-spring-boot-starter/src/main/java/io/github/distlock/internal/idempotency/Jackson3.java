package io.github.distlock.internal.idempotency;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.databind.json.JsonMapper;

/** JSON through {@code tools.jackson}. */
final class Jackson3 implements Json {
    private final JsonMapper mapper;

    Jackson3(BeanFactory beans) {
        this.mapper = beans.getBeanProvider(JsonMapper.class)
                .getIfUnique(() -> JsonMapper.builder().findAndAddModules().build());
    }

    static boolean isDefined(BeanFactory beans) {
        return beans.getBeanProvider(JsonMapper.class).getIfUnique() != null;
    }

    @Override
    public byte[] write(@Nullable Object value, Type type) {
        return mapper.writerFor(mapper.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object read(byte[] json, Type type) {
        return mapper.readValue(json, mapper.constructType(type));
    }
}
