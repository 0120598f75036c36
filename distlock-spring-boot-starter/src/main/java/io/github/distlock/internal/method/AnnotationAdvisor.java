package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Attributes;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;

/** Has Spring's proxies advise the methods that have an annotation, by itself or inside a composed one. */
public final class AnnotationAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final long serialVersionUID = 1L;
    private static final String ATTRIBUTES = "distlock";

    private final AnnotationType<?> annotation;
    private final Position position;

    /** Where in a proxy's chain the advice belongs, from the outside in. */
    public enum Position {
        BY_ORDER,
        AROUND_BODY,
        IN_PLACE_OF_BODY
    }

    public AnnotationAdvisor(
            AnnotationType<?> annotation, Position position, Function<Invocation, @Nullable Object> advice) {
        this.annotation = annotation;
        this.position = position;
        setOrder(position == Position.BY_ORDER ? annotation.order() : LOWEST_PRECEDENCE);
        // A second proxy creator, such as Shiro's, sees the first one's proxies, and must not apply the advice again.
        boolean woven = annotation.isWoven();
        setClassFilter(type -> !woven && (Proxy.isProxyClass(type) || !SpringProxy.class.isAssignableFrom(type)));
        setAdvice((MethodInterceptor) call -> call.getThis() instanceof Advised inner && inner.indexOf(this) >= 0
                ? call.proceed()
                : advice.apply(invocationOf((ProxyMethodInvocation) call)));
    }

    /** Passes the calls to the annotation's interceptor. That is looked up at the first call, since advisors are made before all other beans. */
    public static <A extends Annotation> AnnotationAdvisor of(
            AnnotationType<A> annotation, Position position, ObjectProvider<Interceptor<A, ?>> interceptors) {
        AtomicReference<@Nullable Function<Invocation, @Nullable Object>> found = new AtomicReference<>();
        return new AnnotationAdvisor(annotation, position, call -> {
            Function<Invocation, @Nullable Object> advice = found.get();
            if (advice == null) {
                Interceptor<A, ?> interceptor = interceptors.getIfAvailable();
                advice = interceptor == null ? annotation::whenDisabled : interceptor::intercept;
                found.set(advice);
            }
            return advice.apply(call);
        });
    }

    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        Method own = AopUtils.getMostSpecificMethod(method, AnnotatedMethod.ownerOf(method, beanClass));
        return annotation.isOn(own) && !annotation.generates(own.getDeclaringClass());
    }

    boolean applies(AnnotationType<?> other) {
        return annotation.type() == other.type();
    }

    Position position() {
        return position;
    }

    /** Each {@code proceed} exposes a clone, so it can come later and on any thread, where advice further in still finds its invocation. */
    private Invocation invocationOf(ProxyMethodInvocation call) {
        Invocation.Chain chain = new Invocation.Chain() {
            @Override
            public @Nullable Object proceed(@Nullable Object[] args) throws Throwable {
                return ExposeInvocationInterceptor.INSTANCE.invoke(call.invocableClone(args.clone()));
            }

            @Override
            public Optional<Object> next() {
                return call.getProxy() instanceof Advised proxy && call.getThis() != null
                        ? adviceAfterThis(
                                proxy, call.getMethod(), call.getThis().getClass())
                        : Optional.empty();
            }
        };
        return new Invocation(call.getMethod(), call.getThis(), call.getArguments(), chain, () -> attributesOf(call));
    }

    private Optional<Object> adviceAfterThis(Advised proxy, Method method, Class<?> beanClass) {
        return Stream.of(proxy.getAdvisors())
                .skip(proxy.indexOf(this) + 1)
                .filter(advisor -> !(advisor instanceof PointcutAdvisor chooser)
                        || chooser.getPointcut().getMethodMatcher().matches(method, beanClass))
                .findFirst()
                .map(Advisor::getAdvice);
    }

    /** Clones share their user attributes, and each try that advice such as {@code @Retryable} makes is a clone. */
    private static Attributes attributesOf(ProxyMethodInvocation call) {
        if (call.getUserAttribute(ATTRIBUTES) == null) {
            call.setUserAttribute(ATTRIBUTES, new Attributes());
        }
        return (Attributes) requireNonNull(call.getUserAttribute(ATTRIBUTES));
    }
}
