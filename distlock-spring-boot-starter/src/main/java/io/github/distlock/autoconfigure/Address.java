package io.github.distlock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.SetupException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** One server as it was written, with whatever else its URL says. */
record Address(
        String host,
        int port,
        boolean tls,
        @Nullable String username,
        @Nullable String password,
        @Nullable Integer database) {
    /** Not java.net.URI, which refuses the underscores of container names and the symbols in passwords. */
    private static final Pattern FORM = Pattern.compile(
            "(?i)(?:(?:redis|valkey)(?<tls>s)?://)?(?:(?:(?<user>[^:/]*):)?(?<password>.*)@)?(?<host>\\[[0-9a-f:.]+]|[\\w.-]+)(?:\\s*:\\s*(?<port>\\d{1,5}))?(?:/(?<database>\\d{1,5})?)?");

    /** No message repeats the text, which may hold a password. */
    static Address parse(String property, String text, int defaultPort) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches()
                || parts.group("host").matches("\\d+")
                || String.valueOf(parts.group("password")).startsWith("//")) {
            throw new SetupException(
                    property + " is not the address of one server",
                    "Write host, host:port, [::1]:6379 or redis://user:password@host:port/database");
        }
        int port = parts.group("port") == null ? defaultPort : Integer.parseInt(parts.group("port"));
        if (port < 1 || port > 65535) {
            throw new SetupException(property + " has a port that is out of range", "Use one from 1 to 65535");
        }
        return new Address(
                parts.group("host").toLowerCase(Locale.ROOT),
                port,
                parts.group("tls") != null,
                decode(property, parts.group("user")),
                decode(property, parts.group("password")),
                parts.group("database") == null ? null : Integer.valueOf(parts.group("database")));
    }

    /** The host may be an IPv6 address with no brackets. */
    static Address of(String property, String host, int port) {
        return parse(property, (host.matches("[^\\[]*:.*:.*") ? "[" + host + "]" : host) + ":" + port, port);
    }

    static List<Address> parseAll(String property, List<String> texts, int defaultPort) {
        List<String> given = texts.stream()
                .flatMap(text -> Arrays.stream(text.split(",")))
                .filter(StringUtils::hasText)
                .toList();
        return IntStream.range(0, given.size())
                .mapToObj(i -> parse(property + "[" + i + "]", given.get(i), defaultPort))
                .toList();
    }

    Connection.Login login() {
        return new Connection.Login(username, password);
    }

    int databaseOrZero() {
        return requireNonNullElse(database, 0);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }

    private static @Nullable String decode(String property, @Nullable String part) {
        try {
            return part == null || part.isBlank() ? null : URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new SetupException(property + " has a % in its credentials that starts no escape", "Write it as %25");
        }
    }
}
