package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scripts that choose with {@code redis.set_repl} which of their writes reach the replicas. */
@ServerDependent
class ReplicationModeIT extends OnRedis {
    private static final List<String> STEPS = List.of(
            "redis.set_repl(redis.REPL_NONE)",
            "redis.set_repl(redis.REPL_AOF)",
            "redis.set_repl(redis.REPL_REPLICA)",
            "redis.set_repl(redis.REPL_ALL)",
            "redis.call('GET', 'n') redis.call('DECRBY', 'n', 2)",
            "redis.call('LPUSH', 'l', 'x')",
            "redis.call('RPOPLPUSH', 'work', 'l')",
            "redis.call('RPUSH', 'work', 'y')",
            "redis.call('DEL', 'work')",
            "redis.call('RPOPLPUSH', 'l', 'done')",
            "redis.set_repl(redis.REPL_ALL) redis.call('RPUSH', 'done', 'w')",
            "redis.call('PEXPIREAT', 'l', '4102444800000')",
            "redis.call('PEXPIREAT', 'n', '4102444800000')",
            "redis.call('PERSIST', 'n')",
            "redis.call('SET', 'work', 'z') redis.call('DEL', 'work')",
            "redis.call('XACK', 'q', 'g', '1-1')",
            "redis.call('XDEL', 'q', '1-2')",
            "redis.call('XLEN', 'q')");
    private static final String FILL = """
            redis.call('FLUSHALL') redis.call('SET', 'n', 9) redis.call('RPUSH', 'l', 'a', 'b')
            redis.call('XADD', 'q', '1-1', 'f', 1) redis.call('XADD', 'q', '1-2', 'f', 2) redis.call('XGROUP', 'CREATE', 'q', 'g', 0)
            redis.call('XREADGROUP', 'GROUP', 'g', 'a', 'STREAMS', 'q', '>')
            redis.pcall('XGROUP', 'SETID', 'q', 'g', '1-2', 'ENTRIESREAD', 2) -- Redis 7.0 tells its replicas only so.
            """;

    private final RedisProcess replica = redis.addReplica();

    @AfterAll
    void stop() {
        replica.close();
    }

    @Test
    void aWriteIsUndoneOnTheReplicaThoughTheScriptTurnedReplicationOff() {
        redis.call("SET", "stock", 15);
        LuaCall call =
                LuaCall.source("redis.call('DECRBY', 'stock', 10) redis.set_repl(redis.REPL_NONE) error('late')");
        assertThatThrownBy(() -> app().lua().execute(call, void.class)).hasMessageEndingWith("(nothing was changed)");
        redis.awaitReplicas(1);
        assertThat(replica.call("GET", "stock")).isEqualTo("15");
    }

    @Test
    void anErrorLeavesBothServersAsTheyWereAndSuccessLeavesWhatEvalLeaves() {
        LuaTemplate lua = app().lua();
        for (int seed = 0; seed < Integer.getInteger("rollback.rounds", 300); seed++) {
            String body = new Random(seed)
                    .ints(9, 0, STEPS.size())
                    .mapToObj(STEPS::get)
                    .collect(Collectors.joining("\n"));
            List<Object> before = after(FILL);
            assertThatThrownBy(() -> lua.execute(LuaCall.source(body + " error('late')"), void.class))
                    .as(body)
                    .hasMessageEndingWith("late (nothing was changed)");
            assertThat(after("")).as("undone:%n%s", body).isEqualTo(before);

            lua.execute(LuaCall.source(body), void.class);
            List<Object> wrapped = after("");
            after(FILL);
            assertThat(wrapped).as("data:%n%s", body).isEqualTo(after(body));
        }
    }

    @Test
    void withReplicationOnAgainOtherKeysAreNotCopied() {
        redis.call("HSET", "h", "a", 1);
        long dumps = redis.calls("dump");
        app().lua()
                .execute(
                        LuaCall.source("redis.set_repl(redis.REPL_NONE) redis.call('SET', 'work', 'x') "
                                + "redis.set_repl(redis.REPL_ALL) redis.call('HINCRBY', 'h', 'a', 1)"),
                        void.class);
        assertThat(redis.calls("dump")).isEqualTo(dumps);
    }

    @Test
    void anUndoThatIsDeniedLeavesNoExpiryBehind() {
        redis.call("ACL", "SETUSER", "shop", "on", ">pw", "~*", "&*", "+@all", "-persist");
        redis.call("SET", "stock", 15);
        LuaCall call = LuaCall.source("redis.set_repl(redis.REPL_NONE) redis.call('DECRBY', 'stock', 1) error('late')");
        assertThatThrownBy(() ->
                        app("redis.username=shop", "redis.password=pw").lua().execute(call, void.class))
                .hasMessageContaining("its undo failed");
        assertThat(redis.call("TTL", "stock")).isEqualTo(-1L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theReceiptReachesTheReplica(boolean rollback) {
        app().lua()
                .execute(
                        LuaCall.source("redis.call('INCR', 'n') redis.set_repl(redis.REPL_NONE)")
                                .requestId("r")
                                .rollback(rollback),
                        void.class);
        redis.awaitReplicas(1);
        assertThat(replica.keys("distlock:receipt*")).hasSize(1);
    }

    private List<Object> after(String script) {
        redis.call("EVAL", script, 0);
        redis.awaitReplicas(1);
        return List.of(Keyspace.of(redis), Keyspace.of(replica));
    }
}
