package io.github.distlock.autoconfigure;

import io.github.distlock.autoconfigure.RedisProperties.Mode;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;

/**
 * Where Redis is and how to log in, whichever properties said so.
 *
 * @param source those properties, for messages
 * @param tls null for plain connections
 */
record Connection(
        String source,
        Mode mode,
        List<Address> nodes,
        @Nullable String masterName,
        int database,
        Login login,
        Login sentinelLogin,
        @Nullable Tls tls) {
    /** With no bundle, the JVM's own certificates are trusted. */
    record Tls(@Nullable SslBundle bundle, boolean checksHostName) {
        /** Null unless it is wanted. */
        static @Nullable Tls of(boolean wanted, @Nullable SslBundle bundle) {
            return wanted ? new Tls(bundle, true) : null;
        }
    }

    /** A blank part is none. */
    record Login(@Nullable String username, @Nullable String password) {
        static final Login NONE = new Login(null, null);

        Login(@Nullable String username, @Nullable String password) {
            this.username = username == null || username.isBlank() ? null : username.strip();
            this.password = PropertyNames.blankToNull(password);
        }

        @Override
        public String toString() {
            return "Login[" + username + "]";
        }
    }

    /** One server, with the credentials and the database of its URL. */
    static Connection single(String source, Address address, @Nullable Tls tls) {
        List<Address> nodes = List.of(address);
        return new Connection(
                source, Mode.SINGLE, nodes, null, address.databaseOrZero(), address.login(), Login.NONE, tls);
    }

    String[] urls() {
        return nodes.stream()
                .map(node -> (tls != null ? "rediss://" : "redis://") + node)
                .toArray(String[]::new);
    }

    @Override
    public String toString() {
        return mode.name().toLowerCase(Locale.ROOT) + " " + nodes + (tls != null ? " over TLS" : "") + " from "
                + source;
    }
}
