package com.example;

import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** Boot's Redis connection details, as Docker Compose or Testcontainers supply them. Each Boot line has its own type. */
final class Details {
    private Details() {}

    static void register(ConfigurableApplicationContext context, int port, String password) {
        Class<?> type = Stream.of(
                        "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails",
                        "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails")
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .findFirst()
                .orElseThrow();
        context.getBeanFactory()
                .registerSingleton(
                        "details",
                        Proxy.newProxyInstance(
                                type.getClassLoader(),
                                new Class<?>[] {type},
                                (proxy, method, args) -> switch (method.getName()) {
                                    case "getStandalone" ->
                                        method.getReturnType()
                                                .getMethod("of", String.class, int.class)
                                                .invoke(null, "127.0.0.1", port);
                                    case "getPassword" -> password;
                                    case "hashCode" -> 0;
                                    case "equals" -> proxy == args[0];
                                    default -> null;
                                }));
    }
}
