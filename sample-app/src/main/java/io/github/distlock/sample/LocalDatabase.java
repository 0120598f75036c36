package io.github.distlock.sample;

import io.github.distlock.autoconfigure.RedisProperties;
import java.nio.file.Path;
import java.util.UUID;
import org.redisson.api.RBucket;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.stereotype.Component;

/** Stands in for the shop's database while {@code spring.datasource.url} is not set. A real service has no such class. */
@Component
@ConditionalOnExpression("!environment.containsProperty('spring.datasource.url')")
class LocalDatabase implements JdbcConnectionDetails {
    private final String url;

    LocalDatabase(RedisProperties settings, RedissonClient redis) {
        boolean alone = settings.mode() == RedisProperties.Mode.EMBEDDED && settings.password() == null;
        this.url = alone ? "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE" : sharedThrough(redis);
    }

    @Override
    public String getJdbcUrl() {
        return url;
    }

    @Override
    public String getUsername() {
        return "sa";
    }

    @Override
    public String getPassword() {
        return "";
    }

    /** An item has one ledger, so the instances on one Redis must share a database. Whichever opens the file first serves the others. */
    private static String sharedThrough(RedissonClient redis) {
        RBucket<String> name = redis.getBucket("sample:database", StringCodec.INSTANCE);
        name.setIfAbsent(UUID.randomUUID().toString());
        Path folder = Path.of(System.getProperty("java.io.tmpdir"), "distlock-sample-" + UUID.fromString(name.get()));
        return "jdbc:h2:file:" + folder.toAbsolutePath().resolve("shop") + ";AUTO_SERVER=TRUE";
    }
}
