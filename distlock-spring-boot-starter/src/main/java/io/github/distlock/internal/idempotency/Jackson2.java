package io.github.distlock.internal.idempotency;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** JSON through {@code com.fasterxml.jackson}. */
final class Jackson2 implements Json {
    private final ObjectMapper mapper;

    Jackson2(BeanFactory beans) {
        this.mapper = beans.getBeanProvider(ObjectMapper.class)
                .getIfUnique(() -> new ObjectMapper().findAndRegisterModules());
    }

    static boolean isDefined(BeanFactory beans) {
        return beans.getBeanProvider(ObjectMapper.class).getIfUnique() != null;
    }

    @Override
    public byte[] write(@Nullable Object value, Type type) throws IOException {
        return mapper.writerFor(mapper.constructType(type)).writeValueAsBytes(value);
    }

    @Override
    public @Nullable Object read(byte[] json, Type type) throws IOException {
        return mapper.readValue(json, mapper.constructType(type));
    }
}
