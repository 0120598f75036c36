package io.github.distlock.internal.lock.zookeeper;

import io.github.distlock.internal.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The zookeeper store.
 *
 * @param connectString The ensemble, as host:port,host:port with an optional /chroot.
 * @param sessionTimeout How long the locks of a silent client last.
 */
@ConfigurationProperties("distlock.zookeeper")
public record ZooKeeperProperties(
        @Nullable String connectString, @DefaultValue("30s") Duration sessionTimeout) {
    public ZooKeeperProperties {
        Durations.positive("distlock.zookeeper.session-timeout", sessionTimeout);
    }
}
