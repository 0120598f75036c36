package io.github.distlock.sample;

import io.github.distlock.autoconfigure.RedisProperties;
import java.net.URI;
import java.nio.file.Path;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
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
        this.url = alone ? "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE" : sharedOn(redis);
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
    private static String sharedOn(RedissonClient redis) {
        Config config = redis.getConfig();
        int port = config.isSingleConfig()
                ? URI.create(config.useSingleServer().getAddress()).getPort()
                : 0;
        Path folder = Path.of(System.getProperty("java.io.tmpdir"), "distlock-sample-" + port);
        return "jdbc:h2:file:" + folder.toAbsolutePath().resolve("shop") + ";AUTO_SERVER=TRUE";
    }
}
