package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Redis;
import org.redisson.api.RedissonClient;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** The client, and the way to Redis that all features use. They depend on it, so it closes last. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(RedisProperties.class)
@Import({ConnectionChooser.class, Connector.class})
class RedisConfiguration {
    @Bean
    RedisSettings distlockRedisSettings(RedisProperties redis, PropertyRules rules, PropertyNames names) {
        return new RedisSettings(redis, rules.redisProblems(), names);
    }

    @Bean(destroyMethod = "shutdown")
    @ConditionalOnMissingBean
    RedissonClient redissonClient(Connector connector) {
        return connector.connect();
    }

    @Bean
    Redis distlockRedis(RedissonClient client, Connector connector, StoreSettings stores, Scheduler scheduler) {
        connector.announce(stores);
        return new Redis(client, stores.lock().minReplicas(), scheduler);
    }
}
