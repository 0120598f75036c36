package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import org.redisson.config.BaseConfig;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;
import org.redisson.config.SentinelServersConfig;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.ClassUtils;

/** Turns a connection into Redisson's configuration, on Redisson 3 and 4. */
final class RedissonConfigs {
    /** Redisson 4 moved credentials and TLS from each kind of deployment to the root, and logs each use of the old place. */
    private static final boolean AT_ROOT = ClassUtils.hasMethod(Config.class, "setPassword", String.class);

    private static final int TOPOLOGY_SCAN_MILLIS = 1000;

    private RedissonConfigs() {}

    static Config of(Connection connection, RedisProperties tuning) {
        Config config = new Config().setLazyInitialization(tuning.lazy());
        RedisProperties.Pool pool = tuning.pool();
        BaseConfig<?> servers = switch (connection.mode()) {
            case SENTINEL -> pools(sentinels(config, connection), tuning);
            case CLUSTER ->
                pools(
                        config.useClusterServers()
                                .addNodeAddress(connection.urls())
                                .setScanInterval(TOPOLOGY_SCAN_MILLIS),
                        tuning);
            default ->
                config.useSingleServer()
                        .setAddress(connection.urls()[0])
                        .setDatabase(connection.database())
                        .setDnsMonitoringInterval(TOPOLOGY_SCAN_MILLIS)
                        .setConnectionPoolSize(pool.size())
                        .setConnectionMinimumIdleSize(pool.minIdle())
                        .setSubscriptionConnectionPoolSize(pool.subscriptionSize());
        };
        servers.setTimeout(millis(tuning.timeout()));
        servers.setConnectTimeout(millis(tuning.connectTimeout()));

        BeanWrapper security = PropertyAccessorFactory.forBeanPropertyAccess(AT_ROOT ? config : servers);
        security.setPropertyValue("username", connection.login().username());
        security.setPropertyValue("password", connection.login().password());
        Connection.Tls tls = connection.tls();
        if (tls != null && !tls.checksHostName()) {
            security.setPropertyValue("sslVerificationMode", "CA_ONLY");
        }
        SslBundle bundle = tls == null ? null : tls.bundle();
        if (bundle != null) {
            security.setPropertyValue(
                    "sslKeyManagerFactory", bundle.getManagers().getKeyManagerFactory());
            security.setPropertyValue(
                    "sslTrustManagerFactory", bundle.getManagers().getTrustManagerFactory());
            security.setPropertyValue("sslProtocols", bundle.getOptions().getEnabledProtocols());
            security.setPropertyValue("sslCiphers", bundle.getOptions().getCiphers());
        }
        return config;
    }

    static int millis(Duration duration) {
        return (int) Math.min(Integer.MAX_VALUE, duration.toMillis());
    }

    private static SentinelServersConfig sentinels(Config config, Connection connection) {
        // Redisson would give the sentinels the master's password, but takes an empty one as none.
        return config.useSentinelServers()
                .addSentinelAddress(connection.urls())
                .setMasterName(requireNonNull(connection.masterName()).strip())
                .setDatabase(connection.database())
                .setSentinelUsername(connection.sentinelLogin().username())
                .setSentinelPassword(connection.sentinelLogin().password())
                .setScanInterval(TOPOLOGY_SCAN_MILLIS)
                .setCheckSentinelsList(false);
    }

    private static BaseConfig<?> pools(BaseMasterSlaveServersConfig<?> servers, RedisProperties tuning) {
        servers.setMasterConnectionPoolSize(tuning.pool().size());
        servers.setSlaveConnectionPoolSize(tuning.pool().size());
        servers.setMasterConnectionMinimumIdleSize(tuning.pool().minIdle());
        servers.setSlaveConnectionMinimumIdleSize(tuning.pool().minIdle());
        servers.setSubscriptionConnectionPoolSize(tuning.pool().subscriptionSize());
        servers.setReadMode(
                switch (tuning.readMode()) {
                    case MASTER -> ReadMode.MASTER;
                    case REPLICA -> ReadMode.SLAVE;
                    case ANY -> ReadMode.MASTER_SLAVE;
                });
        return servers;
    }
}
