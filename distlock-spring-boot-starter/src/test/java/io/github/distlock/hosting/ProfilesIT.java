package io.github.distlock.hosting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.Proxy;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Rules;
import io.github.distlock.testing.SqlServer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The imitated services of docs/reference/redis.md, each with all its rules at once and the settings of its row. */
class ProfilesIT extends OnRedis {
    private static final List<String> WITHOUT_WAIT = List.of("distlock.lock.min-replicas=0");
    private static final Proxy.Rule ONE_SLOT =
            Rules.refusesKeysOfTwoSlots("CROSSSLOT Keys in request don't hash to the same slot");
    private static final Proxy.Rule FIXED_LINE = Rules.changesInfo(
            info -> info.replaceAll("slave0:.*", "slave0:ip=0.0.0.0,port=0,state=online,offset=0,lag=0"));

    private final RedisProcess replica = redis.addReplica();
    private final RedisProcess second = new RedisProcess();

    @AfterAll
    void stopOthers() {
        replica.close();
        second.close();
    }

    Stream<Arguments> services() {
        Proxy.Rule noWait = Rules.lacks("WAIT");
        Proxy.Rule noInfoInScripts = Rules.lacksInScripts("INFO");
        return Stream.of(
                argumentSet("Memorystore", 1, List.of(Rules.lacksInScripts("COMMAND")), List.of()),
                argumentSet(
                        "ElastiCache Serverless",
                        2,
                        List.of(ONE_SLOT, FIXED_LINE, noInfoInScripts, noWait),
                        WITHOUT_WAIT),
                argumentSet("Redis Enterprise", 1, List.of(ONE_SLOT, FIXED_LINE, noInfoInScripts), List.of()),
                argumentSet("Tair", 2, List.of(ONE_SLOT, Rules.takesOnlyLiteralNames(), noWait), WITHOUT_WAIT),
                argumentSet("Tencent", 1, List.of(ONE_SLOT), List.of()),
                argumentSet("Envoy", 2, List.of(Rules.lacks("INFO"), Rules.lacks("SUBSCRIBE"), noWait), WITHOUT_WAIT),
                argumentSet("Predixy", 2, List.of(noWait), WITHOUT_WAIT));
    }

    @ParameterizedTest
    @MethodSource("services")
    void everyFeatureWorks(int count, List<Proxy.Rule> rules, List<String> settings) {
        second.call("FLUSHALL");
        List<RedisProcess> shards = List.of(redis, second).subList(0, count);
        Proxy proxy = closing(new Proxy(shards.toArray(RedisProcess[]::new)));
        rules.forEach(proxy::with);
        Pool pool = closing(new Pool(closing(SqlServer.h2()).url(), 4, true));

        Tour.ofEverything(app(proxy, Tour.PATIENT, Tour.databaseOf(pool), settings));

        assertThat(shards).allMatch(shard -> !shard.keys("count:*").isEmpty());
    }
}
