package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.github.distlock.autoconfigure.RedisProperties.Mode;
import io.github.distlock.internal.SetupException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.ClassUtils;

/** Reads the bean in which Spring Boot has its connection to Redis. Its types differ between Boot 3 and 4, so they go by name. */
final class BootDetails {
    static final List<Class<?>> TYPES = Stream.of(
                    "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails",
                    "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails")
            .filter(type -> ClassUtils.isPresent(type, null))
            .<Class<?>>map(type -> ClassUtils.resolveClassName(type, null))
            .toList();
    private static final String SOURCE = "Boot's connection details";

    private BootDetails() {}

    /** From a service connection, such as Docker Compose's or Testcontainers', or the application's own bean. */
    static Optional<Connection> find(ListableBeanFactory beans) {
        return TYPES.stream()
                .<Object>flatMap(type -> beans.getBeanProvider(type).stream())
                // Boot's own bean only repeats the properties, with localhost filled in.
                .filter(details -> !details.getClass().getSimpleName().startsWith("Properties"))
                .findFirst()
                .map(details -> read(PropertyAccessorFactory.forBeanPropertyAccess(details)));
    }

    private static Connection read(BeanWrapper details) {
        Mode mode = details.getPropertyValue("sentinel") != null
                ? Mode.SENTINEL
                : details.getPropertyValue("cluster") != null ? Mode.CLUSTER : Mode.SINGLE;
        Object servers = details.getPropertyValue(
                mode == Mode.SINGLE ? "standalone" : mode.name().toLowerCase(Locale.ROOT));
        if (servers == null
                || (mode == Mode.SINGLE
                        && details.isReadableProperty("masterReplica")
                        && details.getPropertyValue("masterReplica") != null)) {
            throw new SetupException(SOURCE + " do not say which server is the master", "Set redis.address to it");
        }
        BeanWrapper part = PropertyAccessorFactory.forBeanPropertyAccess(servers);
        List<Address> nodes = mode == Mode.SINGLE
                ? List.of(address(part))
                : ((List<?>) requireNonNull(part.getPropertyValue("nodes")))
                        .stream()
                                .map(node -> address(PropertyAccessorFactory.forBeanPropertyAccess(node)))
                                .toList();
        SslBundle bundle =
                (SslBundle) (details.isReadableProperty("sslBundle") ? details : part).getPropertyValue("sslBundle");
        return new Connection(
                SOURCE,
                mode,
                nodes,
                mode == Mode.SENTINEL ? (String) part.getPropertyValue("master") : null,
                mode == Mode.CLUSTER ? 0 : (Integer) requireNonNull(part.getPropertyValue("database")),
                login(details),
                mode == Mode.SENTINEL ? login(part) : Connection.Login.NONE,
                Connection.Tls.of(bundle != null, bundle));
    }

    private static Connection.Login login(BeanWrapper owner) {
        return new Connection.Login(
                (String) owner.getPropertyValue("username"), (String) owner.getPropertyValue("password"));
    }

    private static Address address(BeanWrapper node) {
        return Address.of(SOURCE, (String) requireNonNull(node.getPropertyValue("host")), (Integer)
                requireNonNull(node.getPropertyValue("port")));
    }
}
