package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.SetupException;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** The application's JSON mapper, whichever Jackson it is. Types come from the method, never from the data. */
public interface Json {
    byte[] write(@Nullable Object value, Type type) throws IOException;

    @Nullable
    Object read(byte[] json, Type type) throws IOException;

    /** The application's mapper bean, or else a default mapper. Jackson 3 comes first, as it does in Spring. */
    static Json of(BeanFactory beans) {
        boolean three = ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", Json.class.getClassLoader());
        boolean two = ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", Json.class.getClassLoader());
        if (two && (!three || (Jackson2.isDefined(beans) && !Jackson3.isDefined(beans)))) {
            return new Jackson2(beans);
        }
        if (three) {
            return new Jackson3(beans);
        }
        throw new SetupException(
                "results are stored as JSON, but Jackson is missing",
                "Add spring-boot-starter-jackson, or on Boot 3 spring-boot-starter-json");
    }
}
