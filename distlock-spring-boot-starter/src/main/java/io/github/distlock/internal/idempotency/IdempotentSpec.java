package io.github.distlock.internal.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.method.ValueExpression;
import java.lang.reflect.Method;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What {@link Idempotent} says of one method.
 *
 * @param request picks what must be equal in a repeat
 * @param takesPart whether the method's work ends with its caller's transaction
 */
record IdempotentSpec(
        String method,
        String name,
        ValueExpression key,
        Function<Invocation, @Nullable Object> request,
        Duration ttl,
        Duration waitTime,
        Answers answers,
        boolean takesPart) {

    private static final int MAX_KEY_BYTES = 1024;

    static IdempotentSpec read(AnnotatedMethod method, Idempotent annotation, Supplier<Json> json, boolean takesPart) {
        String name = method.text(annotation.name());
        if (name.isEmpty()) {
            throw new SetupException("name is blank", "Name the operation, as in name = \"pay\"");
        }
        if (method.returnKind() != ReturnKind.VALUE) {
            throw new SetupException(
                    "the result of an asynchronous method cannot be stored",
                    "Annotate the synchronous method that does the work");
        }
        return new IdempotentSpec(
                method.name(),
                name,
                method.expression("key", annotation.key()),
                annotation.fingerprint().isBlank()
                        ? arguments(method.method())
                        : method.expression("fingerprint", annotation.fingerprint())::value,
                Durations.positive(
                        "ttl", method.duration("ttl", annotation.ttl()).orElse(Duration.ZERO)),
                method.duration("waitTime", annotation.waitTime()).orElse(Duration.ZERO),
                new Answers(method.name(), name, ResultCodec.of(method.returnType(), json)),
                takesPart);
    }

    /** The name of the call's record in Redis. */
    String recordOf(Invocation call) {
        String id = key.key(call);
        Assert.isTrue(
                id.getBytes(UTF_8).length <= MAX_KEY_BYTES,
                () -> "The key of " + method + " is longer than " + MAX_KEY_BYTES + " bytes");
        return "distlock:idempotent:" + URLEncoder.encode(name, UTF_8) + ":" + id;
    }

    String fingerprintOf(Invocation call) {
        return Fingerprint.of(request.apply(call));
    }

    private static Function<Invocation, @Nullable Object> arguments(Method method) {
        int[] counted = IntStream.range(0, method.getParameterCount())
                .filter(i -> !Fingerprint.isFramework(method.getParameterTypes()[i]))
                .toArray();
        return call -> Arrays.stream(counted).mapToObj(i -> call.args()[i]).toList();
    }
}
