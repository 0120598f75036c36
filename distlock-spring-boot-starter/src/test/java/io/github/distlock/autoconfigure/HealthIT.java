package io.github.distlock.autoconfigure;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Server;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.CompositeHealthContributor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/** A store that is down is reported with its server and the cause. */
class HealthIT extends OnRedis {
    @Test
    void aServerThatIsFrozenOrDead() {
        RedisProcess server = closing(new RedisProcess());
        App app = app(server);
        server.freeze();
        assertThat(error(app, "redis")).contains(server.address(), "no answer");
        server.kill();
        eventually(() -> assertThat(error(app, "redis")).contains(server.address(), "Connection refused"));
    }

    @Test
    void aServerThatRefusesTheCheck() {
        RedisProcess server = closing(new RedisProcess());
        App app = app(server);
        server.call("ACL", "SETUSER", "default", "-eval", "-evalsha");
        eventually(() -> assertThat(error(app, "redis")).contains(server.address(), "NOPERM"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis.address=redis://:s3cr@SERVER",
                "redis.mode=sentinel|redis.master-name=main|redis.nodes=SERVER",
                "redis.mode=cluster|redis.nodes=SERVER"
            })
    void serversThatALazyClientHasNeverReached(String properties) {
        RedisProcess server = closing(new RedisProcess());
        server.kill();
        App app = closing(new App(
                "redis.lazy=true",
                List.of(properties.replace("SERVER", server.address()).split("\\|"))));
        assertThat(error(app, "redis")).contains(server.address()).doesNotContain("s3cr");
    }

    @Test
    void theOneMasterOfAClusterThatIsDead() {
        Cluster cluster = closing(new Cluster(false));
        App app = closing(new App(cluster));
        cluster.servers().get(1).kill();
        eventually(() -> assertThat(error(app, "redis"))
                .contains(cluster.servers().get(1).address())
                .doesNotContain(cluster.servers().get(0).address()));
    }

    @Test
    void eachRedLockServerThatKeepsTheMajorityAway() {
        Independent servers = closing(new Independent(3));
        App app = closing(new App(servers));
        servers.servers().subList(1, 3).forEach(Server::kill);
        eventually(() -> assertThat(error(app, "redlock"))
                .contains(
                        servers.servers().get(1).address(),
                        servers.servers().get(2).address()));
    }

    @Test
    void anEnsembleThatCannotBeReached() {
        RedisProcess gone = closing(new RedisProcess());
        gone.kill();
        App app = closing(
                new App("distlock.lock.store=zookeeper", "distlock.zookeeper.connect-string=" + gone.address()));
        assertThat(error(app, "zookeeper")).contains(gone.address(), "no connection");
    }

    private static String error(App app, String store) {
        Health health =
                ((HealthIndicator) app.get(CompositeHealthContributor.class).getContributor(store)).health();
        assertThat(health.getStatus()).isEqualTo(Status.DOWN);
        String error = (String) health.getDetails().get("error");
        assertThat(error).doesNotContain("eviction", "may have run");
        return error;
    }
}
