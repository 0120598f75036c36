package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.ParameterizedTypeReference;

/** For tests that store and read results with no Redis, once on each Jackson. */
@ParameterizedClass
@EnumSource(Mappers.class)
abstract class OnEachMapper {

    @Parameter
    Mappers mapper;

    static Object repeat(Object value, ResultForms forms) throws IOException {
        return forms.read(forms.write(value));
    }

    ResultForms forms(Class<?> type) {
        return mapper.results().formsOf(type, getClass());
    }

    ResultForms forms(ParameterizedTypeReference<?> type) {
        return mapper.results().formsOf(type.getType(), getClass());
    }

    static StoredResult fields(String tree) {
        return new StoredResult(null, tree.getBytes(UTF_8));
    }

    static String text(byte[] bytes) {
        return bytes == null ? "" : new String(bytes, UTF_8);
    }
}
