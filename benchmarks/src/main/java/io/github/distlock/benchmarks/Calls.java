package io.github.distlock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** The calls that several suites make, through distlock and by hand. */
final class Calls {
    private static final RedisScript<Long> ORDER = RedisScript.of("""
            if redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
            if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[1]) then return -1 end
            redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2])
            redis.call('DECRBY', KEYS[1], ARGV[1])
            return 1""", Long.class);
    private static final AtomicLong IDS = new AtomicLong(1_000_000_000_000_000_000L);

    private Calls() {}

    /** Fills the counter that the scripts deduct from. */
    static void loadCounter(RedisProcess redis) {
        redis.call("SET", "stock:phone", 1_000_000_000);
    }

    static String newId() {
        return Long.toString(IDS.incrementAndGet());
    }

    /** The application needs {@link ScriptSuite.Ours}. */
    static IntPredicate script(App app) {
        ScriptSuite.Ours ours = app.get(ScriptSuite.Ours.class);
        return thread -> ours.deduct("phone", 1) >= 0;
    }

    static IntPredicate scriptByHand(StringRedisTemplate template) throws IOException {
        RedisScript<Long> script =
                RedisScript.of(new ClassPathResource("lua/distlock/deduct.lua").getContentAsString(UTF_8), Long.class);
        return thread -> template.execute(script, List.of("stock:phone"), "1") >= 0;
    }

    static IntPredicate order(App app) {
        StockTemplate stock = app.stock();
        stock.create("phone", 1_000_000_000, StockOptions.segments(1));
        return thread -> stock.deduct(StockOrder.of("phone", newId(), 1)) == DeductResult.DEDUCTED;
    }

    /** It checks the order's id, records it for a week and decrements. */
    static IntPredicate orderByHand(StringRedisTemplate template) {
        return thread -> template.execute(ORDER, List.of("stock:phone", "order:" + newId()), "1", "604800000") == 1;
    }
}
