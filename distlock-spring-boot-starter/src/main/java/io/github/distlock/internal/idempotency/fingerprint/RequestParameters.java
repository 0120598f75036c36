package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** Which of a method's parameters are the request, and which are the machinery around it. */
public final class RequestParameters {
    /** Format 1 leaves out exactly these. */
    private static final Predicate<Class<?>> WEB = Types.subtypesOf(
            "jakarta\\.servlet\\..*|java\\.security\\.Principal|java\\.io\\.(InputStream|OutputStream|Reader|Writer)"
                    + "|org\\.springframework\\.(validation|ui|security|web\\.(context|server|util|bind\\.support|servlet)|http\\.server)\\..*|org\\.springframework\\.http\\.HttpHeaders");

    private static final Predicate<Class<?>> DELIVERY = Types.subtypesOf(
            "org\\.springframework\\.(messaging\\.(MessageHeaders|support\\.MessageHeaderAccessor)|kafka\\.support\\.Acknowledgment)"
                    + "|org\\.apache\\.kafka\\.clients\\.consumer\\.Consumer|com\\.rabbitmq\\.client\\.Channel|jakarta\\.jms\\.Session");

    private static final Predicate<Class<?>> UPLOAD = Types.subtypesOf("jakarta\\.servlet\\.http\\.Part");
    private static final Predicate<Class<?>> BOUND =
            Types.subtypesOf("org\\.springframework\\..*\\.(RequestBody|RequestPart|Payload)");

    /** These tell one delivery of a message from the next. */
    private static final Pattern DELIVERY_HEADER =
            Pattern.compile("id|timestamp|.*(deliveryTag|consumerTag|redelivered|deliveryAttempt)");

    private final int[] counted;
    private final int[] countedInFormat1;

    public RequestParameters(Method method) {
        MethodParameter[] parameters = new AnnotatedMethod(method).getMethodParameters();
        this.counted = IntStream.range(0, parameters.length)
                .filter(i -> counts(parameters[i]))
                .toArray();
        this.countedInFormat1 = IntStream.range(0, parameters.length)
                .filter(i -> !WEB.test(parameters[i].getParameterType()))
                .toArray();
    }

    public Fingerprint fingerprintOf(@Nullable Object[] args) {
        // Message headers often come as a plain Map.
        List<@Nullable Object> request = pick(args, counted).stream()
                .filter(arg -> arg == null || !DELIVERY.test(arg.getClass()))
                .toList();
        return new Fingerprint(request, () -> pick(args, countedInFormat1));
    }

    /** A request body counts whatever it implements, {@code UserDetails} for one. */
    private static boolean counts(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        MergedAnnotations annotations = MergedAnnotations.from(parameter.getParameterAnnotations());
        MergedAnnotation<?> header = annotations.get("org.springframework.messaging.handler.annotation.Header");
        if (header.isPresent()) {
            String name = header.getString("name");
            if (DELIVERY_HEADER
                    .matcher(name.isEmpty() ? parameter.getParameter().getName() : name)
                    .matches()) {
                return false;
            }
        }
        return UPLOAD.test(type)
                || (!Classes.isJdk(type) && annotations.stream().anyMatch(each -> BOUND.test(each.getType())))
                || !(WEB.test(type) || DELIVERY.test(type));
    }

    private static List<@Nullable Object> pick(@Nullable Object[] args, int[] places) {
        return Arrays.stream(places).<@Nullable Object>mapToObj(i -> args[i]).toList();
    }
}
