package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.asm.Type;

/** Has {@code Function.andThen} and its like build on a bean's proxy. What they build on the bean itself would miss the advice. */
public final class FunctionAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final long serialVersionUID = 1L;

    private final List<AnnotationType<?>> annotations;

    public FunctionAdvisor(List<AnnotationType<?>> annotations) {
        super((MethodInterceptor) FunctionAdvisor::buildOnProxy);
        this.annotations =
                annotations.stream().filter(annotation -> !annotation.isWoven()).toList();
    }

    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        Class<?> function = method.getDeclaringClass();
        return method.isDefault()
                && method.getReturnType().isInterface()
                && ClassFiles.isPlatform(Type.getInternalName(function))
                && method.equals(AopUtils.getMostSpecificMethod(method, beanClass))
                && Stream.of(function.getMethods())
                        .map(each -> AopUtils.getMostSpecificMethod(each, beanClass))
                        .anyMatch(own -> annotations.stream().anyMatch(annotation -> annotation.isOn(own)));
    }

    /** Runs the default method on a stand-in that passes every other call to the proxy. */
    private static @Nullable Object buildOnProxy(MethodInvocation call) throws Throwable {
        Object proxy = ((ProxyMethodInvocation) call).getProxy();
        Object standIn = Proxy.newProxyInstance(
                proxy.getClass().getClassLoader(),
                new Class<?>[] {call.getMethod().getDeclaringClass()},
                (self, method, arguments) -> method.equals(call.getMethod())
                        ? InvocationHandler.invokeDefault(self, method, arguments)
                        : AopUtils.invokeJoinpointUsingReflection(
                                proxy, method, requireNonNullElse(arguments, new Object[0])));
        return AopUtils.invokeJoinpointUsingReflection(standIn, call.getMethod(), call.getArguments());
    }
}
