package io.github.distlock.internal.lock.redlock;

import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The redlock store.
 *
 * @param nodes Three or more independent servers, each as host:port or as a URL with its credentials.
 */
@ConfigurationProperties("distlock.redlock")
public record RedLockProperties(@DefaultValue List<String> nodes) {
    /** Leaves out the secrets. */
    @Override
    public String toString() {
        return "RedLockProperties[" + nodes.size() + " nodes]";
    }
}
