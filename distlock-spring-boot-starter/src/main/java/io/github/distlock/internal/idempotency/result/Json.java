package io.github.distlock.internal.idempotency.result;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Member;
import java.lang.reflect.Type;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** The application's JSON mapper, whichever Jackson it is. Types come from the method, never from the data. */
public interface Json {
    int MAX_BYTES = 4 << 20;

    void write(@Nullable Object value, Type type, OutputStream out) throws IOException;

    /** It gives up as soon as the JSON is longer than {@link #MAX_BYTES}. */
    default byte[] write(@Nullable Object value, Type type) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] more, int offset, int length) {
                if (length > MAX_BYTES - size()) {
                    throw new UnstorableException("it is longer than " + MAX_BYTES + " bytes");
                }
                super.write(more, offset, length);
            }
        };
        write(value, type, bytes);
        return bytes.toByteArray();
    }

    /** A property that is missing or unknown is no error, since a deploy may have changed the type. */
    @Nullable
    Object read(byte[] json, Type type) throws IOException;

    /** The fields and getters that it writes, with their names in JSON. Empty for a class with a serializer of its own. */
    Map<Member, String> properties(Class<?> type) throws IOException;

    @Nullable
    Class<?> mixIn(Class<?> type);

    /** The same Jackson with none of the application's settings. It reads decimals exactly. */
    Json plain();

    /** The application's mapper bean, or else a default mapper. Jackson 3 comes first, as it does in Spring. */
    static Json of(BeanFactory beans) {
        boolean three = Types.isPresent("tools.jackson.databind.ObjectMapper");
        boolean two = Types.isPresent("com.fasterxml.jackson.databind.ObjectMapper");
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
