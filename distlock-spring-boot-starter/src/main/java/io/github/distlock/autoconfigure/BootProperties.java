package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.autoconfigure.Connection.Login;
import io.github.distlock.autoconfigure.RedisProperties.Mode;
import io.github.distlock.internal.SetupException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.core.log.LogAccessor;

/** Reads {@code spring.data.redis.*} as Boot does, and refuses what could be meant in another way. */
record BootProperties(PropertyNames properties, Bundles bundles) {
    private static final LogAccessor log = new LogAccessor(BootProperties.class);
    private static final String PREFIX = "spring.data.redis";
    private static final List<String> OF_BOOT_2 = List.of(
            "url",
            "host",
            "port",
            "database",
            "username",
            "password",
            "ssl",
            "cluster.nodes",
            "sentinel.master",
            "sentinel.nodes",
            "sentinel.username",
            "sentinel.password");

    /** Empty if they say nothing of where Redis is. */
    Optional<Connection> read() {
        checkOldNames();
        List<Address> sentinels = nodes("sentinel.nodes", 26379);
        List<Address> cluster = nodes("cluster.nodes", 6379);
        if (!sentinels.isEmpty()) {
            return Optional.of(sentinel(sentinels));
        }
        if (text("sentinel.master") != null) {
            throw new SetupException(
                    PREFIX + ".sentinel.master is set, but " + PREFIX + ".sentinel.nodes is not",
                    "List the sentinels, or remove it");
        }
        if (!cluster.isEmpty()) {
            Address url = url();
            return Optional.of(new Connection(
                    sourceWith(url), Mode.CLUSTER, cluster, null, 0, loginBesideNodes(url), Login.NONE, tls(url)));
        }
        if (!list(PREFIX + ".masterreplica.nodes").isEmpty()) {
            // Instances that each looked for it could choose two, and then hold one lock twice.
            throw new SetupException(
                    PREFIX + ".masterreplica does not say which server is the master", "Set redis.address to it");
        }
        boolean located =
                Stream.of("url", "host", "port", "password", "database").anyMatch(name -> text(name) != null);
        return located || wantsTls() ? Optional.of(single()) : Optional.empty();
    }

    private Connection single() {
        Address url = url();
        if (url != null) {
            return Connection.single(PREFIX + ".url", url, tls(url));
        }
        Address server = Address.of(
                PREFIX + ".host",
                requireNonNullElse(text("host"), "localhost").strip(),
                value(PREFIX + ".port", Integer.class, 6379));
        return new Connection(PREFIX, Mode.SINGLE, List.of(server), null, database(), login(""), Login.NONE, tls(null));
    }

    private Connection sentinel(List<Address> sentinels) {
        String master = text("sentinel.master");
        if (master == null) {
            throw new SetupException(
                    PREFIX + ".sentinel.master is missing", "Set it to the name that the sentinels monitor");
        }
        Address url = url();
        int database = database();
        if (url != null && url.databaseOrZero() != database) {
            throw new SetupException(
                    PREFIX + ".url names database " + url.databaseOrZero() + ", but " + PREFIX + ".database is "
                            + database,
                    "Give both the same one. If distlock 0.1 has stored anything, that is in database " + database
                            + ", and its changelog says how to move it");
        }
        Login login = loginBesideNodes(url);
        return new Connection(
                sourceWith(url), Mode.SENTINEL, sentinels, master, database, login, login("sentinel."), tls(url));
    }

    /** Boot reads no query. */
    private @Nullable Address url() {
        String url = text("url");
        return url == null ? null : Address.parse(PREFIX + ".url", url.replaceFirst("[?#][^@]*$", ""), 6379);
    }

    private Login loginBesideNodes(@Nullable Address url) {
        if (url != null && url.password() == null && text("password") != null) {
            throw new SetupException(
                    PREFIX + ".url has no credentials, so " + PREFIX + ".password is not sent",
                    "Put them in the URL, or remove that");
        }
        return url == null ? login("") : url.login();
    }

    private Login login(String owner) {
        return new Login(text(owner + "username"), text(owner + "password"));
    }

    private int database() {
        return value(PREFIX + ".database", Integer.class, 0);
    }

    private Connection.@Nullable Tls tls(@Nullable Address url) {
        if (!wantsTls() && (url == null || !url.tls())) {
            return null;
        }
        boolean checksHostName = value(PREFIX + ".ssl.verify-hostname", Boolean.class, true);
        if (!checksHostName) {
            log.warn(PREFIX + ".ssl.verify-hostname is false, so distlock takes a trusted certificate for any host.");
        }
        return new Connection.Tls(bundles.find(PREFIX + ".ssl.bundle", text("ssl.bundle")), checksHostName);
    }

    private boolean wantsTls() {
        return value(PREFIX + ".ssl.enabled", Boolean.class, text("ssl.bundle") != null);
    }

    /** For Boot the port follows the last colon, so an IPv6 address needs no brackets. */
    private List<Address> nodes(String name, int defaultPort) {
        List<String> nodes = list(PREFIX + "." + name).stream()
                .map(node -> node.strip()
                        .replaceFirst("^(\\p{XDigit}*:[\\p{XDigit}:.]*:[\\p{XDigit}.]+):(\\d+)$", "[$1]:$2"))
                .toList();
        return Address.parseAll(PREFIX + "." + name, nodes, defaultPort);
    }

    /** Refuses one that would send the data elsewhere. Any other gives a connection that fails. */
    private void checkOldNames() {
        List<String> servers = List.of("url", "host", "cluster.nodes", "sentinel.nodes");
        boolean localhost = servers.stream().noneMatch(name -> properties.has(PREFIX + "." + name));
        for (String name : OF_BOOT_2) {
            String old = "spring.redis." + name;
            String renamed = PREFIX + "." + (name.equals("ssl") ? "ssl.enabled" : name);
            if (properties.has(old) && !properties.has(renamed)) {
                String problem = old + " is a name from Spring Boot 2, and is not read";
                if ((name.equals("database") || (localhost && servers.contains(name)))
                        && !String.valueOf(properties.text(old)).matches("0|localhost|127\\.0\\.0\\.1")) {
                    throw new SetupException(problem, "Rename it to " + renamed);
                }
                log.warn(problem + ". Its new name is " + renamed + ".");
            }
        }
    }

    private @Nullable String text(String name) {
        return properties.text(PREFIX + "." + name);
    }

    private List<String> list(String name) {
        return properties.binder().bind(name, Bindable.listOf(String.class)).orElseGet(List::of);
    }

    private <T> T value(String name, Class<T> type, T otherwise) {
        return properties.binder().bind(name, type).orElseGet(() -> otherwise);
    }

    private static String sourceWith(@Nullable Address url) {
        return url == null ? PREFIX : PREFIX + " with " + PREFIX + ".url";
    }
}
