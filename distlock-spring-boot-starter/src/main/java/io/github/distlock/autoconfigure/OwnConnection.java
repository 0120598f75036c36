package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.autoconfigure.RedisProperties.Mode;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.embedded.EmbeddedRedis;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.StringUtils;

/** Reads the connection from {@code redis.*}, and refuses settings that contradict each other. */
final class OwnConnection {
    private final PropertyNames properties;
    private final RedisProperties redis;
    private final Mode mode;
    private final @Nullable String address;
    private final List<Address> nodes;

    OwnConnection(RedisSettings settings) {
        this.properties = settings.properties();
        this.redis = settings.values();
        this.mode = requireNonNullElse(redis.mode(), Mode.SINGLE);
        this.address = PropertyNames.blankToNull(redis.address());
        this.nodes = Address.parseAll("redis.nodes", redis.nodes(), mode == Mode.SENTINEL ? 26379 : 6379);
        check();
    }

    private void check() {
        boolean several = mode == Mode.SENTINEL || mode == Mode.CLUSTER;
        String modeIs = "redis.mode is " + mode.name().toLowerCase(Locale.ROOT);
        refuseIf(
                StringUtils.hasText(redis.config()) && (redis.mode() != null || address != null || !nodes.isEmpty()),
                "redis.config is set together with redis.mode, redis.address or redis.nodes",
                "Keep the file or the properties");
        refuseIf(
                !several && !nodes.isEmpty(),
                "redis.nodes is set, but " + modeIs,
                "Set redis.mode to cluster or sentinel, or use redis.address for one server");
        refuseIf(
                mode != Mode.SINGLE && address != null,
                "redis.address is set, but " + modeIs,
                several ? "List the servers in redis.nodes" : "Set redis.mode to single, or remove redis.address");
        refuseIf(
                several && nodes.isEmpty(),
                modeIs + ", but redis.nodes is empty",
                "List the servers, as in redis.nodes: [redis-a:6379, redis-b:6379]");
        refuseIf(
                mode == Mode.SENTINEL && !StringUtils.hasText(redis.masterName()),
                modeIs + ", but redis.master-name is missing",
                "Set it to the name that the sentinels monitor, such as mymaster");
        refuseIf(
                mode != Mode.SENTINEL && StringUtils.hasText(redis.masterName()),
                "redis.master-name is set, but " + modeIs,
                "Set redis.mode to sentinel, or remove redis.master-name");
        refuseIf(
                mode == Mode.EMBEDDED && (StringUtils.hasText(redis.username()) || wantsTls()),
                modeIs + ", which has no users and no TLS",
                "Remove redis.username and redis.ssl");
        refuseIf(
                redis.embedded().port() < 0 || redis.embedded().port() > 65535,
                "redis.embedded.port is out of range",
                "Use one up to 65535, or 0 for a free one");
    }

    Connection embedded(EmbeddedRedis server) {
        return Connection.single(
                "redis.mode: embedded",
                new Address("127.0.0.1", server.port(), false, null, server.password(), redis.database()),
                null);
    }

    Connection read(Bundles bundles) {
        SslBundle bundle = bundles.of(redis);
        String property = mode == Mode.SINGLE ? "redis.address" : "redis.nodes";
        List<Address> servers = mode != Mode.SINGLE
                ? nodes
                : List.of(address == null ? localhost() : Address.parse(property, address, 6379));
        refuseIf(
                address != null
                        && unknown().contains("redis.port")
                        && String.valueOf(properties.text("redis.port"))
                                .strip()
                                .matches("(?!" + servers.get(0).port() + "$)\\d+"),
                "redis.port is set, but is not read, and differs from the port of redis.address",
                "Write redis.address: host:port");
        boolean tls = wantsTls() || servers.stream().anyMatch(Address::tls);
        refuseIf(
                tls && Boolean.FALSE.equals(redis.ssl().enabled()),
                "redis.ssl.enabled is false, but a rediss:// URL or redis.ssl.bundle asks for TLS",
                "Remove one of them");
        refuseIf(
                tls && !wantsTls() && !servers.stream().allMatch(Address::tls),
                "Only some of redis.nodes use rediss://",
                "Use it for all, or set redis.ssl.enabled");
        int database = requireNonNullElse(agreed("redis.database", redis.database(), servers, Address::database), 0);
        refuseIf(
                mode == Mode.CLUSTER && database != 0,
                "redis.database is " + database + ", but a cluster has only database 0",
                "Remove it");
        Connection.Login login = new Connection.Login(
                agreed("redis.username", PropertyNames.blankToNull(redis.username()), servers, Address::username),
                agreed("redis.password", PropertyNames.blankToNull(redis.password()), servers, Address::password));
        return new Connection(
                address == null && mode == Mode.SINGLE ? "the default of redis.address" : property,
                mode,
                servers,
                redis.masterName(),
                database,
                login,
                new Connection.Login(redis.sentinelUsername(), redis.sentinelPassword()),
                Connection.Tls.of(tls, bundle));
    }

    /** The default, unless some property shows that the application means another server. */
    private Address localhost() {
        for (String prefix : List.of("redis", "spring.redis", "spring.data.redis")) {
            String host = requireNonNullElse(properties.text(prefix + ".host"), "localhost")
                    .strip();
            String port =
                    requireNonNullElse(properties.text(prefix + ".port"), "").strip();
            refuseIf(
                    !host.matches("localhost|127\\.0\\.0\\.1"),
                    prefix + ".host is set, but is not read, so Redis would be sought on localhost",
                    "Write redis.address: host:port");
            refuseIf(
                    port.matches("(?!6379$)\\d+"),
                    prefix + ".port is set, but is not read, so Redis would be sought on localhost:6379",
                    "Write redis.address: host:port");
            for (String name : List.of("url", "database", "cluster.nodes", "sentinel.nodes")) {
                String property = prefix + "." + name;
                refuseIf(
                        !prefix.equals("redis")
                                && properties.has(property)
                                && !String.valueOf(requireNonNullElse(redis.database(), 0))
                                        .equals(properties.text(property)),
                        property + " is set, but is not read, so Redis would be sought on localhost",
                        "Give the whole connection under redis.*, or under spring.data.redis.* with no redis.mode");
            }
        }
        List<String> unknown = unknown().stream()
                .filter(name -> !name.matches("redis\\.(host|port)"))
                .toList();
        refuseIf(
                !unknown.isEmpty(),
                "There is no property " + String.join(" or ", unknown) + ", and Redis would be sought on localhost",
                "Correct the name, or set redis.address");
        return Address.parse("redis.address", "localhost", 6379);
    }

    /** The names under {@code redis} that are the application's own, or typos. */
    private List<String> unknown() {
        return properties.unknown("redis", List.of(RedisProperties.class));
    }

    private boolean wantsTls() {
        return Boolean.TRUE.equals(redis.ssl().enabled())
                || StringUtils.hasText(redis.ssl().bundle());
    }

    /** The one value that the property and the URLs give. */
    private static <T> @Nullable T agreed(
            String property, @Nullable T value, List<Address> servers, Function<Address, @Nullable T> part) {
        List<T> values = Stream.concat(Stream.of(value), servers.stream().map(part))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        refuseIf(values.size() > 1, property + " and the server URLs give different values", "Give it in one place");
        return values.isEmpty() ? null : values.get(0);
    }

    private static void refuseIf(boolean wrong, String problem, String fix) {
        if (wrong) {
            throw new SetupException(problem, fix);
        }
    }
}
