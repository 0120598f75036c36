package io.github.distlock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.redisson.api.RScript;
import org.redisson.client.codec.StringCodec;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The bundled deduction through each client, and the cost of an undo. */
final class ScriptSuite {
    private static final List<String> WRITES = List.of(
            "'HSET', KEYS[1], m, 1",
            "'SADD', KEYS[1], m",
            "'ZADD', KEYS[1], 1, m",
            "'LPUSH', KEYS[1], m",
            "'XADD', KEYS[1], '*', 'f', m");

    private final Bench bench;
    private final App app;

    ScriptSuite(Bench bench) {
        this.bench = bench;
        this.app = bench.app(bench.redis, Ours.class);
    }

    void run() throws IOException {
        Calls.loadCounter(bench.redis);
        Ours ours = app.get(Ours.class);
        String text = new ClassPathResource("lua/distlock/deduct.lua").getContentAsString(UTF_8);
        RScript rscript = bench.redisson(bench.redis.port()).getScript(StringCodec.INSTANCE);
        String sha = rscript.scriptLoad(text);
        StringRedisTemplate template = new StringRedisTemplate(bench.lettuce(bench.redis.port()));
        bench.warmUpAndCompare(
                "The deduction script, 64 threads",
                bench.contestant("distlock", 64, Calls.script(app)),
                bench.contestant("distlock, rollback = false", 64, thread -> ours.deductPlainly("phone", 1) >= 0),
                bench.contestant(
                        "RScript",
                        64,
                        thread -> rscript.<Long>evalSha(
                                        RScript.Mode.READ_WRITE,
                                        sha,
                                        RScript.ReturnType.LONG,
                                        List.of("stock:phone"),
                                        "1")
                                >= 0),
                bench.contestant("StringRedisTemplate", 64, Calls.scriptByHand(template)));

        bench.report.table(
                "Server time of one write and its undo", "command", "10 entries, µs", "1,000,000 entries, µs");
        for (String write : WRITES) {
            bench.report.row(write.split("'")[1], undoMicros(write, 10), undoMicros(write, 1_000_000));
        }
    }

    private double undoMicros(String write, int entries) {
        bench.redis.call(
                "EVAL",
                "redis.call('DEL', KEYS[1]) for m = 1, ARGV[1] do redis.call(" + write + ") end",
                1,
                "collection",
                entries);
        LuaCall failing = LuaCall.source("local m = 'new' redis.call(" + write + ") error('undo')")
                .keys("collection");
        return Report.median(IntStream.range(0, 5).mapToDouble(round -> {
            bench.redis.call("CONFIG", "RESETSTAT");
            IntStream.range(0, 1000)
                    .forEach(i -> assertThatThrownBy(() -> app.lua().execute(failing, void.class))
                            .hasMessageEndingWith("undo (nothing was changed)"));
            return Double.parseDouble(
                    bench.redis.info("cmdstat_evalsha").replaceAll(".*usec_per_call=([\\d.]+).*", "$1"));
        }));
    }

    static class Ours {
        @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "#quantity")
        long deduct(String sku, int quantity) {
            throw new UnsupportedOperationException();
        }

        @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "#quantity", rollback = false)
        long deductPlainly(String sku, int quantity) {
            throw new UnsupportedOperationException();
        }
    }
}
