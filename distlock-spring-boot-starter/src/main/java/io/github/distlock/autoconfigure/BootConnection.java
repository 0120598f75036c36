package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.autoconfigure.RedisProperties.Mode;
import io.github.distlock.internal.SetupException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.ClassUtils;

/** Reads the connection that Spring Boot has for Redis. Its types differ between Boot 3 and 4, so they go by name. */
final class BootConnection {
    static final List<String> DETAILS = List.of(
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails",
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails");
    private static final String PREFIX = "spring.data.redis";

    private BootConnection() {}

    /** From a service connection, such as Docker Compose's or Testcontainers', or the application's own bean. */
    static Optional<Connection> fromDetails(ListableBeanFactory beans) {
        return DETAILS.stream()
                .filter(type -> ClassUtils.isPresent(type, null))
                .<Object>flatMap(type -> beans.getBeanProvider(ClassUtils.resolveClassName(type, null)).stream())
                // Boot's own bean only repeats the properties, with localhost filled in.
                .filter(details -> !details.getClass().getSimpleName().startsWith("Properties"))
                .findFirst()
                .map(details -> fromDetails(PropertyAccessorFactory.forBeanPropertyAccess(details)));
    }

    static Optional<Connection> fromProperties(PropertyReader properties, Bundles bundles) {
        Function<String, @Nullable String> text = name -> properties.text(PREFIX + "." + name);
        List<Address> sentinels =
                Address.parseAll(PREFIX + ".sentinel.nodes", properties.list(PREFIX + ".sentinel.nodes"), 26379);
        List<Address> cluster =
                Address.parseAll(PREFIX + ".cluster.nodes", properties.list(PREFIX + ".cluster.nodes"), 6379);
        if (!properties.list(PREFIX + ".masterreplica.nodes").isEmpty()) {
            throw new SetupException(
                    PREFIX + ".masterreplica does not say which server is the master", "Set redis.address to it");
        }
        if (sentinels.isEmpty()
                && cluster.isEmpty()
                && Stream.of("url", "host", "port", "password", "database")
                        .map(text)
                        .allMatch(Objects::isNull)) {
            return Optional.empty();
        }
        SslBundle bundle = bundles.find(PREFIX + ".ssl.bundle", text.apply("ssl.bundle"));
        boolean tls = properties.value(PREFIX + ".ssl.enabled", Boolean.class, bundle != null);
        int database = properties.value(PREFIX + ".database", Integer.class, 0);
        Connection.Login login = new Connection.Login(text.apply("username"), text.apply("password"));
        if (!sentinels.isEmpty()) {
            if (text.apply("sentinel.master") == null) {
                throw new SetupException(
                        PREFIX + ".sentinel.master is missing", "Set it to the name that the sentinels monitor");
            }
            return Optional.of(new Connection(
                    PREFIX,
                    Mode.SENTINEL,
                    sentinels,
                    text.apply("sentinel.master"),
                    database,
                    login,
                    new Connection.Login(text.apply("sentinel.username"), text.apply("sentinel.password")),
                    tls,
                    bundle));
        }
        if (!cluster.isEmpty()) {
            return Optional.of(
                    new Connection(PREFIX, Mode.CLUSTER, cluster, null, 0, login, Connection.Login.NONE, tls, bundle));
        }
        String url = text.apply("url");
        if (url != null) {
            Address server = Address.parse(PREFIX + ".url", url, 6379);
            return Optional.of(Connection.single(
                    PREFIX + ".url",
                    new Address(
                            server.host(),
                            server.port(),
                            tls || server.tls(),
                            server.username(),
                            server.password(),
                            server.database()),
                    bundle));
        }
        Address server = address(
                requireNonNullElse(text.apply("host"), "localhost").strip(),
                properties.value(PREFIX + ".port", Integer.class, 6379));
        return Optional.of(new Connection(
                PREFIX, Mode.SINGLE, List.of(server), null, database, login, Connection.Login.NONE, tls, bundle));
    }

    private static Connection fromDetails(BeanWrapper details) {
        Mode mode = details.getPropertyValue("sentinel") != null
                ? Mode.SENTINEL
                : details.getPropertyValue("cluster") != null ? Mode.CLUSTER : Mode.SINGLE;
        BeanWrapper part = PropertyAccessorFactory.forBeanPropertyAccess(requireNonNull(details.getPropertyValue(
                mode == Mode.SINGLE ? "standalone" : mode.name().toLowerCase(Locale.ROOT))));
        List<Address> nodes = mode == Mode.SINGLE
                ? List.of(address(part))
                : ((List<?>) requireNonNull(part.getPropertyValue("nodes")))
                        .stream()
                                .map(node -> address(PropertyAccessorFactory.forBeanPropertyAccess(node)))
                                .toList();
        SslBundle bundle =
                (SslBundle) (details.isReadableProperty("sslBundle") ? details : part).getPropertyValue("sslBundle");
        return new Connection(
                "Boot's connection details",
                mode,
                nodes,
                mode == Mode.SENTINEL ? (String) part.getPropertyValue("master") : null,
                mode == Mode.CLUSTER ? 0 : (Integer) requireNonNull(part.getPropertyValue("database")),
                login(details),
                mode == Mode.SENTINEL ? login(part) : Connection.Login.NONE,
                bundle != null,
                bundle);
    }

    private static Connection.Login login(BeanWrapper owner) {
        return new Connection.Login(
                (String) owner.getPropertyValue("username"), (String) owner.getPropertyValue("password"));
    }

    private static Address address(BeanWrapper node) {
        return address((String) requireNonNull(node.getPropertyValue("host")), (Integer)
                requireNonNull(node.getPropertyValue("port")));
    }

    private static Address address(String host, int port) {
        return Address.parse(
                PREFIX + ".host", (host.matches("[^\\[]*:.*:.*") ? "[" + host + "]" : host) + ":" + port, port);
    }
}
