package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.InputStreamSource;
import org.springframework.util.ClassUtils;

/** A result as the application's JSON. */
interface ResultCodec {
    /** By name, since spring-web is optional. */
    String RESPONSE = "org.springframework.http.ResponseEntity";

    byte[] write(@Nullable Object result) throws IOException;

    @Nullable
    Object read(byte[] stored) throws IOException;

    /** What it has written, less anything that is not JSON. */
    default byte[] jsonIn(byte[] stored) {
        return stored;
    }

    /** False if the type has no content, so that an application with only such results needs no Jackson. */
    default boolean needsMapper() {
        return true;
    }

    static ResultCodec of(ResolvableType type, Supplier<Json> json) {
        if (type.toClass().getName().equals(RESPONSE)) {
            return new ResponseCodec(of(type.getGeneric(0), json));
        }
        for (Class<?> once :
                List.of(InputStream.class, BaseStream.class, Iterator.class, InputStreamSource.class, Callable.class)) {
            if (once.isAssignableFrom(type.toClass())) {
                throw new SetupException(
                        "a " + type.toClass().getSimpleName() + " cannot be stored", "Return the data itself");
            }
        }
        return ClassUtils.isVoidType(type.toClass()) ? new Nothing() : new AsJson(json.get(), resolved(type));
    }

    /** Fills in the type variables of a generic superclass, which Jackson would take for Object. */
    private static Type resolved(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (!type.hasGenerics()) {
            return raw;
        }
        return ResolvableType.forClassWithGenerics(
                        raw,
                        Arrays.stream(type.getGenerics())
                                .map(generic -> ResolvableType.forType(
                                        generic.getType() instanceof TypeVariable<?>
                                                        && generic.hasUnresolvableGenerics()
                                                ? generic.toClass()
                                                : resolved(generic)))
                                .toArray(ResolvableType[]::new))
                .getType();
    }

    /** For void. */
    record Nothing() implements ResultCodec {
        @Override
        public byte[] write(@Nullable Object result) {
            return "null".getBytes(UTF_8);
        }

        @Override
        public @Nullable Object read(byte[] stored) {
            return null;
        }

        @Override
        public boolean needsMapper() {
            return false;
        }
    }

    /** For any other type. */
    record AsJson(Json json, Type type) implements ResultCodec {
        @Override
        public byte[] write(@Nullable Object result) throws IOException {
            return json.write(result, type);
        }

        @Override
        public @Nullable Object read(byte[] stored) throws IOException {
            return json.read(stored, type);
        }
    }
}
