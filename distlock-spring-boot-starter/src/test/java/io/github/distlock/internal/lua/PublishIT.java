package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Resp;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;

/** A message is held back, yet the script is told how many listen. */
class PublishIT extends OnRedis {
    private static final String SEND_OR_KEEP =
            "local heard = redis.call('PUBLISH', 'news', 'm') if heard == 0 then redis.call('RPUSH', 'later', 'm') end return heard";

    @ParameterizedTest
    @ValueSource(strings = {"", "redis.setresp(3) ", "local _ = redis "})
    void theScriptGetsTheNumberOfListeners(String opening, CapturedOutput log) throws IOException {
        LuaTemplate lua = app().lua();
        LuaCall call = LuaCall.source(opening + SEND_OR_KEEP);
        listen("SUBSCRIBE", "news");
        listen("SUBSCRIBE", "news");
        listen("PSUBSCRIBE", "other*");
        assertThat(lua.execute(call, long.class)).isEqualTo(2);
        assertThat(redis.keys("later")).isEmpty();
        assertThat(log).doesNotContain("rollback = false");
    }

    @Test
    void aShardChannelIsCountedToo() throws IOException {
        LuaTemplate lua = app().lua();
        LuaCall call = LuaCall.source("return redis.call('SPUBLISH', 'news', 'm')");
        if (redis.info("redis_version").startsWith("6.")) {
            assertThatThrownBy(() -> lua.execute(call, long.class)).hasMessageContaining("SPUBLISH is not a command");
        } else {
            listen("SSUBSCRIBE", "news");
            assertThat(lua.execute(call, long.class)).isOne();
        }
    }

    @Test
    void listenersByPatternCannotBeCountedAheadSoThereIsOneWarning(CapturedOutput log) throws IOException {
        LuaTemplate lua = app().lua();
        listen("PSUBSCRIBE", "n*");
        lua.execute(LuaCall.source("redis.call('DEL', 'k'); redis.call('PUBLISH', 'news', 'm'); return 1"), long.class);
        assertThat(log).doesNotContain("rollback = false");

        LuaCall call = LuaCall.source(SEND_OR_KEEP);
        for (LuaCall each : List.of(call, call, call.requestId("r"), call.requestId("r"))) {
            assertThat(lua.execute(each, long.class)).isZero();
        }
        assertThat(log.getAll()).containsOnlyOnce("rollback = false").contains("PUBLISH", "pattern");
        assertThat(lua.execute(call.rollback(false), long.class)).isOne();
    }

    @Test
    void soThereIsIfTheScriptFailsForWantOfListeners(CapturedOutput log) throws IOException {
        LuaTemplate lua = app().lua();
        LuaCall call = LuaCall.source("if redis.call('PUBLISH', 'news', 'm') == 0 then error('nobody', 0) end");
        assertThatThrownBy(() -> lua.execute(call, void.class)).hasMessageEndingWith("nobody (nothing was changed)");
        assertThat(log).doesNotContain("rollback = false");
        listen("PSUBSCRIBE", "n*");
        assertThatThrownBy(() -> lua.execute(call, void.class)).hasMessageEndingWith("nobody (nothing was changed)");
        assertThat(log.getAll()).containsOnlyOnce("rollback = false");
    }

    @Test
    void aUserWhoMayNotCountListenersStillPublishesAndIsWarned(CapturedOutput log) throws IOException {
        redis.call("ACL", "SETUSER", "shop", "on", ">pw", "~*", "&*", "+@all", "-pubsub");
        listen("SUBSCRIBE", "news");
        long before = redis.calls("publish");
        app("redis.username=shop", "redis.password=pw").lua().execute(LuaCall.source(SEND_OR_KEEP), void.class);
        assertThat(redis.calls("publish")).isEqualTo(before + 1);
        assertThat(log.getAll()).containsOnlyOnce("rollback = false");
    }

    /** It ends with the test, and the server has then seen it go. */
    private void listen(String command, String channel) throws IOException {
        Resp listener = new Resp(redis.port(), null);
        Object id = listener.call("CLIENT", "ID");
        listener.call(command, channel);
        closing(listener);
        closing(() -> redis.call("CLIENT", "KILL", "ID", id));
    }
}
