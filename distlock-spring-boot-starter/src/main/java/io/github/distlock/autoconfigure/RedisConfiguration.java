package io.github.distlock.autoconfigure;

import io.github.distlock.internal.NameMapping;
import io.github.distlock.internal.Namespace;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redisson.NameMappers;
import java.util.function.UnaryOperator;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.ObjectProvider;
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

    /** It comes before our client, so that its condition sees only the application's own. That one does not use the embedded server. */
    @Bean
    @ConditionalOnMissingBean(RedissonClient.class)
    static EmbeddedDetails distlockEmbeddedDetails(ObjectProvider<ConnectionChooser> chooser) {
        return new EmbeddedDetails(chooser);
    }

    @Bean(destroyMethod = "shutdown")
    @ConditionalOnMissingBean
    RedissonClient redissonClient(Connector connector) {
        return connector.connect();
    }

    @Bean
    Redis distlockRedis(
            RedissonClient client,
            Connector connector,
            StoreSettings stores,
            Namespace namespace,
            Scheduler scheduler) {
        connector.announce(stores);
        Redis redis = new Redis(client, stores.lock().minReplicas(), namespace, scheduler);
        redis.probeAtStartUp();
        return redis;
    }

    @Bean
    NameMapping distlockNameMapping(RedissonClient client, RedisSettings settings) {
        RedisProperties.NameMapper choice = settings.values().nameMapper();
        UnaryOperator<String> mapper = NameMappers.of(client).orElse(null);
        if (mapper != null && choice == null) {
            throw new SetupException(
                    "The Redisson client has a NameMapper, and redis.name-mapper does not say whether distlock is to use it",
                    "Set it to apply, so that lock names and the keys of scripts are mapped as Redisson maps them, or to ignore."
                            + " It never covers stock and idempotency records, which distlock.namespace keeps apart");
        }
        return choice == RedisProperties.NameMapper.APPLY ? new NameMapping(mapper) : NameMapping.NONE;
    }
}
