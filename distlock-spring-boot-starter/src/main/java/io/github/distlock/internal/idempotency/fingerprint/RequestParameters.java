package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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

    private static final Predicate<Class<?>> STREAM = Types.subtypesOf("java\\.io\\.(InputStream|Reader)");
    private static final Predicate<Class<?>> UPLOAD = Types.subtypesOf("jakarta\\.servlet\\.http\\.Part");
    private static final Predicate<Class<?>> BOUND =
            Types.subtypesOf("org\\.springframework\\..*\\.(RequestBody|RequestPart|Payload)");

    private static final Predicate<Class<?>> SERVLET_REQUEST = Types.subtypesOf(
            "jakarta\\.servlet\\.ServletRequest|org\\.springframework\\.web\\.context\\.request\\.WebRequest");
    public static final Predicate<Class<?>> ACKNOWLEDGMENT =
            Types.subtypesOf("(org\\.springframework|io\\.awspring)\\..*\\.Acknowledge?ment");
    private static final Predicate<Class<?>> METADATA = Types.subtypesOf(
            "org\\.springframework\\.(kafka\\..*\\.ConsumerRecordMetadata|amqp\\.core\\.MessageProperties)|org\\.apache\\.kafka\\.common\\.header\\.Headers");

    /** These tell one delivery of a message from the next. Format 2 leaves out the first, and today both are left out. */
    private static final Pattern DELIVERY_HEADER =
            Pattern.compile("id|timestamp|.*(deliveryTag|consumerTag|redelivered|deliveryAttempt)");

    private static final Pattern BROKER_HEADER = Pattern.compile(
            "(kafka_(?!received(Message)?Key)|amqp_|jms_|JMS|rocketmq_|pulsar_|retry_topic-|x-death).*");

    private final Method method;
    private final MethodParameter[] parameters;
    private final List<Role> roles;

    private enum Role {
        REQUEST,
        /** It stands for whoever is authenticated. */
        CURRENT_USER,
        USER,
        SERVLET_REQUEST,
        MACHINERY
    }

    public RequestParameters(Method method) {
        this.method = method;
        this.parameters = new AnnotatedMethod(method).getMethodParameters();
        this.roles = Arrays.stream(parameters).map(RequestParameters::roleOf).toList();
    }

    /** The name of the message header that the parameter takes, or else an empty one. */
    public static String headerOf(MethodParameter parameter) {
        MergedAnnotation<?> header =
                annotationsOf(parameter).get("org.springframework.messaging.handler.annotation.Header");
        if (!header.isPresent()) {
            return "";
        }
        return header.getString("name").isEmpty() ? parameter.getParameter().getName() : header.getString("name");
    }

    /** Whether the method reads a part of its request that {@link #fingerprintOf} could not count without using it up. */
    public boolean readsStream() {
        return Arrays.stream(method.getParameterTypes()).anyMatch(STREAM)
                || (Arrays.stream(parameters).noneMatch(RequestParameters::takesBody) && BodyReads.existIn(method));
    }

    /** Whoever is authenticated, or else the first principal among the arguments. */
    public @Nullable String userOf(@Nullable Object[] args) {
        String user = Users.current();
        for (int i = 0; user == null && i < args.length; i++) {
            user = roles.get(i) == Role.CURRENT_USER || roles.get(i) == Role.USER ? Users.nameOf(args[i]) : null;
        }
        return user;
    }

    public Fingerprint fingerprintOf(@Nullable Object[] args) {
        String user = userOf(args);
        List<@Nullable Object> request = new ArrayList<>();
        for (int i = 0; i < args.length; i++) {
            Object arg = args[i];
            switch (roles.get(i)) {
                case REQUEST -> {
                    if (!isHeaders(arg) && (arg == null || !Users.isCurrent(arg))) {
                        request.add(arg);
                    }
                }
                case USER -> {
                    String name = Users.nameOf(arg);
                    if (name != null && !name.equals(user)) {
                        request.add(name);
                    }
                }
                case SERVLET_REQUEST -> request.add(ServletRequests.contentOf(arg));
                case CURRENT_USER, MACHINERY -> {}
            }
        }
        return new Fingerprint(
                user,
                request,
                new Fingerprint.Earlier(
                        () -> pick(args, parameter -> !WEB.test(parameter.getParameterType()))
                                .toList(),
                        () -> pick(args, RequestParameters::countsInFormat2)
                                .filter(arg -> !isHeaders(arg))
                                .toList()));
    }

    /** Message headers often come as a plain Map. */
    private static boolean isHeaders(@Nullable Object arg) {
        return arg != null && DELIVERY.test(arg.getClass());
    }

    private static Role roleOf(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        if (annotationsOf(parameter).stream()
                .anyMatch(
                        each -> each.getType()
                                .getName()
                                .matches(
                                        "org\\.springframework\\.security\\..*\\.(AuthenticationPrincipal|CurrentSecurityContext)"))) {
            return Role.CURRENT_USER;
        } else if (Users.isNamed(type) && !isBound(parameter)) {
            return Role.USER;
        } else if (SERVLET_REQUEST.test(type)) {
            return Role.SERVLET_REQUEST;
        }
        return countsInFormat2(parameter)
                        && !METADATA.test(type)
                        && !ACKNOWLEDGMENT.test(type)
                        && !BROKER_HEADER.matcher(headerOf(parameter)).matches()
                ? Role.REQUEST
                : Role.MACHINERY;
    }

    private static boolean countsInFormat2(MethodParameter parameter) {
        Class<?> type = parameter.getParameterType();
        return !DELIVERY_HEADER.matcher(headerOf(parameter)).matches()
                && (UPLOAD.test(type) || isBound(parameter) || !(WEB.test(type) || DELIVERY.test(type)));
    }

    /** A request body counts whatever it implements, {@code UserDetails} for one. */
    private static boolean isBound(MethodParameter parameter) {
        return !Classes.isJdk(parameter.getParameterType()) && takesBody(parameter);
    }

    private static boolean takesBody(MethodParameter parameter) {
        return annotationsOf(parameter).stream().anyMatch(each -> BOUND.test(each.getType()));
    }

    private static MergedAnnotations annotationsOf(MethodParameter parameter) {
        return MergedAnnotations.from(parameter.getParameterAnnotations());
    }

    private Stream<@Nullable Object> pick(@Nullable Object[] args, Predicate<MethodParameter> counts) {
        return IntStream.range(0, args.length)
                .filter(i -> counts.test(parameters[i]))
                .<@Nullable Object>mapToObj(i -> args[i]);
    }
}
