package io.github.distlock.internal.idempotency.endpoint;

import static io.github.distlock.internal.idempotency.fingerprint.RequestParameters.ACKNOWLEDGMENT;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.fingerprint.RequestParameters;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.ClassFiles;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.MethodInvoker;

/** Which of a method's arguments acknowledge its message by hand. They go by name, since their libraries may be missing. */
public final class Listener {
    private static final Predicate<Class<?>> CHANNEL = Types.subtypesOf("com\\.rabbitmq\\.client\\.Channel");
    private static final Predicate<Class<?>> MESSAGE = Types.subtypesOf("org\\.springframework\\.messaging\\.Message");
    private static final Predicate<Class<?>> AMQP_MESSAGE =
            Types.subtypesOf("org\\.springframework\\.amqp\\.core\\.Message");
    private static final Set<String> REJECTIONS = Set.of("nack", "basicNack", "basicReject");
    private static final String TAG = "amqp_deliveryTag";

    private final Class<?>[] types;
    private final int tagParameter;
    private final boolean acknowledgesOnChannel;

    private Listener(AnnotatedMethod method) {
        MethodParameter[] parameters =
                new org.springframework.core.annotation.AnnotatedMethod(method.method()).getMethodParameters();
        this.types = method.method().getParameterTypes();
        this.tagParameter = IntStream.range(0, types.length)
                .filter(i -> TAG.equals(RequestParameters.headerOf(parameters[i])))
                .findFirst()
                .orElse(-1);
        this.acknowledgesOnChannel = Arrays.stream(types).anyMatch(CHANNEL) && isManual(method);
    }

    public static Listener of(AnnotatedMethod method) {
        return new Listener(method);
    }

    public Requeue requeue() {
        return acknowledgesOnChannel ? Requeue.NEVER_EVEN_IF_MANUAL : Requeue.NEVER;
    }

    public Delivery deliveryOf(@Nullable Object[] args) {
        return new Delivery(args);
    }

    /** A listener may take the channel and still leave acknowledgments to its container, and the broker closes a channel at a second one. */
    private static boolean isManual(AnnotatedMethod method) {
        String own = Stream.of(method.method(), method.beanClass())
                .map(place ->
                        MergedAnnotations.from(place).get("org.springframework.amqp.rabbit.annotation.RabbitListener"))
                .filter(MergedAnnotation::isPresent)
                .map(listener -> method.text(listener.getString("ackMode")))
                .findFirst()
                .orElse("");
        if (own.matches("\\w+")) {
            return own.equalsIgnoreCase("manual");
        }
        return Stream.of("simple", "direct")
                        .map(container ->
                                method.text("${spring.rabbitmq.listener." + container + ".acknowledge-mode:}"))
                        .anyMatch("manual"::equalsIgnoreCase)
                || ClassFiles.calls(method.method().getDeclaringClass(), "basicAck");
    }

    /** One call's message. */
    public final class Delivery {
        private final @Nullable Object[] args;
        private volatile boolean rejected;

        private Delivery(@Nullable Object[] args) {
            this.args = args;
        }

        /** The arguments for the body, through which {@link #wasRejected} hears. */
        public @Nullable Object[] watchedArgs() {
            @Nullable Object[] watched = args.clone();
            for (int i = 0; i < args.length; i++) {
                if (args[i] != null
                        && types[i].isInterface()
                        && (ACKNOWLEDGMENT.test(types[i]) || CHANNEL.test(types[i]))) {
                    watched[i] = watch(types[i], args[i]);
                }
            }
            return watched;
        }

        /** Whether the body has asked the broker for the message again, or for its dead letter. */
        public boolean wasRejected() {
            return rejected;
        }

        /** Does what the body would have done. */
        public void acknowledge() {
            List<Object> all = Arrays.stream(args).filter(Objects::nonNull).toList();
            Stream.concat(all.stream(), all.stream().map(arg -> headerOf(arg, "kafka_acknowledgment")))
                    .filter(each -> each != null && ACKNOWLEDGMENT.test(each.getClass()))
                    .findFirst()
                    .ifPresent(acknowledgment -> invoke(acknowledgment, "acknowledge"));
            if (!acknowledgesOnChannel) {
                return;
            }
            Object tag = tagParameter >= 0
                    ? args[tagParameter]
                    : all.stream()
                            .map(Delivery::tagOf)
                            .filter(Objects::nonNull)
                            .findFirst()
                            .orElse(null);
            if (tag != null) {
                all.stream()
                        .filter(arg -> CHANNEL.test(arg.getClass()))
                        .forEach(channel -> invoke(channel, "basicAck", tag, false));
            }
        }

        private <T> T watch(Class<T> type, Object target) {
            return Types.intercept(type, type.cast(target), call -> {
                if (REJECTIONS.contains(call.getMethod().getName())) {
                    rejected = true;
                }
                return call.proceed();
            });
        }

        private static @Nullable Object tagOf(Object arg) {
            return AMQP_MESSAGE.test(arg.getClass())
                    ? invoke(requireNonNull(invoke(arg, "getMessageProperties")), "getDeliveryTag")
                    : headerOf(arg, TAG);
        }

        private static @Nullable Object headerOf(Object arg, String name) {
            Object headers = MESSAGE.test(arg.getClass()) ? invoke(arg, "getHeaders") : arg;
            return headers instanceof Map<?, ?> map && !(map instanceof SortedMap<?, ?>) ? map.get(name) : null;
        }

        private static @Nullable Object invoke(Object target, String name, Object... arguments) {
            MethodInvoker invoker = new MethodInvoker();
            invoker.setTargetObject(target);
            invoker.setTargetMethod(name);
            invoker.setArguments(arguments);
            try {
                invoker.prepare();
                return invoker.invoke();
            } catch (ReflectiveOperationException e) {
                throw Futures.rethrow(requireNonNullElse(e.getCause(), e));
            }
        }
    }
}
