package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.ServerDependent;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ServerDependent
class BundledScriptsIT extends OnRedis {
    private LuaTemplate lua;

    @BeforeEach
    void start() {
        lua = app().lua();
    }

    @Test
    void deductSellsEachUnitOnce() {
        redis.call("SET", "k", 25);
        assertThat(race(i -> script("deduct").args(2)))
                .filteredOn(left -> !left.equals(-1L))
                .hasSize(12)
                .doesNotHaveDuplicates();
        assertThat(redis.call("GET", "k")).isEqualTo("1");
    }

    @Test
    void compareAndSetHasOneWinnerAndKeepsTheExpiry() {
        redis.call("SET", "k", "old", "EX", 1000);
        assertThat(race(i -> script("compare-and-set").args("old", i))).containsOnlyOnce(true);
        assertThat((Long) redis.call("TTL", "k")).isPositive();
    }

    @Test
    void compareAndDeleteHasOneWinner() {
        redis.call("SET", "k", 1);
        assertThat(race(i -> script("compare-and-delete").args(i % 2))).containsOnlyOnce(true);
        assertThat(redis.keys("k")).isEmpty();
    }

    @Test
    void cappedIncrementStopsAtTheCap() {
        assertThat(race(i -> script("capped-increment").args(3, 10)))
                .filteredOn(count -> !count.equals(-1L))
                .containsExactlyInAnyOrder(3L, 6L, 9L);
    }

    @Test
    void claimOnceGivesEachUserOneWhileTheyLast() {
        redis.call("SET", "k", 5);
        List<Object> verdicts =
                race(i -> script("claim-once").keys("k", "users").args(i % 8));
        assertThat(Stream.of("CLAIMED", "ALREADY_CLAIMED", "SOLD_OUT")
                        .map(verdict -> Collections.frequency(verdicts, verdict)))
                .containsExactly(5, 20, 15);
    }

    @Test
    void rateLimitAllowsSoManyInEachWindow() {
        assertThat(race(i -> script("rate-limit").args(7, 600_000)))
                .filteredOn(Boolean.TRUE::equals)
                .hasSize(7);
        assertThat((Long) redis.call("PTTL", "k")).isBetween(1L, 600_000L);
    }

    @Test
    void fencedSetKeepsTheWriteWithTheHighestTokenThoughDoublesCannotTellThemApart() {
        long token = 1L << 62;
        race(i -> script("fenced-set").keys("k", "fence").args(token + i, i));
        assertThat(lua.execute(script("fenced-set").keys("k", "fence").args(9, "stale"), boolean.class))
                .isFalse();
        assertThat(redis.call("GET", "k")).isEqualTo("39");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "deduct; k; 0",
                "deduct; k; -1",
                "deduct; k; 1.5",
                "deduct; k; 1e3",
                "deduct; k; 9999999999999999",
                "deduct; missing; 1",
                "deduct; text; 1",
                "compare-and-set; k; 5",
                "compare-and-delete; k; 5 5",
                "capped-increment; k; -1 9",
                "capped-increment; k; 1 x",
                "capped-increment; text; 1 9",
                "claim-once; missing users; a",
                "claim-once; k text; a",
                "rate-limit; k; 9 0",
                "rate-limit; text; 9 9",
                "fenced-set; k fence; x v",
                "fenced-set; k fence; 1",
                "fenced-set; k text; 1 v"
            })
    void eachChecksItsInputBeforeItWrites(String name, String keys, String args) {
        redis.call("MSET", "k", 5, "text", "words");
        String changes = redis.info("rdb_changes_since_last_save");
        LuaCall call = script(name)
                .keys((Object[]) keys.split(" "))
                .args((Object[]) args.split(" "))
                .rollback(false);
        assertThatThrownBy(() -> lua.execute(call, void.class)).isInstanceOf(LuaScriptException.class);
        assertThat(redis.info("rdb_changes_since_last_save")).isEqualTo(changes);
    }

    private static LuaCall script(String name) {
        return LuaCall.script("distlock/" + name).keys("k");
    }

    private List<Object> race(IntFunction<LuaCall> call) {
        List<Object> replies = new CopyOnWriteArrayList<>();
        inThreads(40, i -> replies.add(lua.execute(call.apply(i), Object.class)));
        return replies;
    }
}
