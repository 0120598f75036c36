package io.github.distlock.autoconfigure;

import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Points Spring Data Redis at the embedded server, in place of whatever Boot's connection details say. */
record EmbeddedDetails(ObjectProvider<ConnectionChooser> chooser) implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Class<?> type : BootDetails.TYPES) {
            Connection embedded = type.isInstance(bean) ? chooser.getObject().embedded() : null;
            if (embedded != null) {
                return ProxyFactory.getProxy(type, (MethodInterceptor) call -> answer(call.getMethod(), embedded));
            }
        }
        return bean;
    }

    private static @Nullable Object answer(Method method, Connection embedded) throws ReflectiveOperationException {
        Address server = embedded.nodes().get(0);
        return switch (method.getName()) {
            case "getStandalone" ->
                method.getReturnType()
                        .getMethod("of", String.class, int.class, int.class)
                        .invoke(null, server.host(), server.port(), embedded.database());
            case "getPassword" -> embedded.login().password();
            case "toString" -> embedded.toString();
            default -> null;
        };
    }
}
