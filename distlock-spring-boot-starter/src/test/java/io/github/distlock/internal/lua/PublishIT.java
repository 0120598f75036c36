package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Resp;
import io.github.distlock.testing.ServerDependent;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message is held back, yet the script is told how many listen. */
@ServerDependent
class PublishIT extends OnRedis {
    private static final String SEND_OR_KEEP =
            "local heard = redis.call('PUBLISH', 'news', 'm') if heard == 0 then redis.call('RPUSH', 'later', 'm') end return heard";

    @ParameterizedTest
    @ValueSource(strings = {"", "redis.setresp(3) ", "local _ = redis "})
    void theScriptGetsTheNumberOfListeners(String opening) throws IOException {
        LuaTemplate lua = app().lua();
        LuaCall call = LuaCall.source(opening + SEND_OR_KEEP);
        listen("SUBSCRIBE", "news");
        listen("SUBSCRIBE", "news");

        assertThat(lua.execute(call, long.class)).isEqualTo(2);
        assertThat(redis.keys("later")).isEmpty();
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

    @ParameterizedTest
    @ValueSource(
            strings = {
                SEND_OR_KEEP,
                "return redis.pcall('PUBLISH', 'news', 'm')",
                "pcall(function() " + SEND_OR_KEEP + " end)"
            })
    void whileAnyoneListensByPatternAScriptThatUsesTheCountFailsAndIsUndone(String publishing) throws IOException {
        LuaTemplate lua = app().lua();
        listen("PSUBSCRIBE", "n*");
        long before = redis.calls("publish");
        LuaCall call = LuaCall.source("redis.call('SET', 'k', 1) " + publishing);
        for (LuaCall each : List.of(call, call.requestId("r"))) {
            assertThatThrownBy(() -> lua.execute(each, void.class))
                    .hasMessageContainingAll("listens by pattern", "rollback = false", "nothing was changed");
        }
        assertThat(redis.keys("*")).isEmpty();
        assertThat(redis.calls("publish")).isEqualTo(before);
    }

    @Test
    void oneThatLeavesTheCountUnusedOrHasNoUndoStillPublishes() throws IOException {
        LuaTemplate lua = app().lua();
        listen("PSUBSCRIBE", "n*");
        long before = redis.calls("publish");
        lua.execute(LuaCall.source("redis.call('DEL', 'k'); redis.call('PUBLISH', 'news', 'm'); return 1"), long.class);
        lua.execute(
                LuaCall.source("local c = 'DEL' redis.call(c, 'k') redis.call('PUBLISH', 'news', 'm')"), void.class);
        assertThat(lua.execute(LuaCall.source(SEND_OR_KEEP).rollback(false), long.class))
                .isOne();
        assertThat(redis.calls("publish")).isEqualTo(before + 3);
    }

    @Test
    void aUserWhoMayNotCountListenersIsNotToldThatThereAreNone() throws IOException {
        redis.call("ACL", "SETUSER", "shop", "on", ">pw", "~*", "&*", "+@all", "-pubsub");
        listen("SUBSCRIBE", "news");
        LuaTemplate lua = app("redis.username=shop", "redis.password=pw").lua();
        assertThatThrownBy(() -> lua.execute(LuaCall.source(SEND_OR_KEEP), void.class))
                .hasMessageContaining("without PUBSUB");
        assertThat(redis.keys("later")).isEmpty();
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
