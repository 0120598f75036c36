package io.github.distlock.autoconfigure;

import org.redisson.config.Config;

/**
 * A bean that changes the client's configuration after {@code redis.*} has been applied: {@code config ->
 * config.setNettyThreads(4)}. It does not apply to the application's own client, nor to RedLock's servers.
 */
@FunctionalInterface
public interface RedissonCustomizer {
    void customize(Config config);
}
