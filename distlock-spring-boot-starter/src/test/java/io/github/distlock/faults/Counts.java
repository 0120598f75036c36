package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.testing.App;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.springframework.core.ParameterizedTypeReference;

/**
 * A script that counts how often each call has taken effect. Half the calls have a requestId, and are repeated until they
 * are answered.
 */
final class Counts implements Workload {
    static final String KEY = "counts";
    private static final LuaCall COUNT =
            LuaCall.source("return redis.call('HINCRBY', KEYS[1], ARGV[1], 1)").keys(KEY);

    /** For each call that knows, how often it has taken effect. */
    private final Map<String, Long> known = new HashMap<>();

    private long calls;
    private long answered;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        String id = history.ask("begin");
        try {
            long count = random.nextBoolean()
                    ? insist(() -> app.lua().execute(COUNT.args(id).requestId(id), long.class))
                    : once(app, id);
            history.ask("end", id, count);
        } catch (OutcomeUnknownException | LuaScriptException e) {
            // A full server fails the script, perhaps after an earlier try whose outcome is unknown.
            assertThat(e instanceof OutcomeUnknownException || e.getMessage().contains("maxmemory"))
                    .as("%s", e)
                    .isTrue();
        }
        Workload.pause(150);
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        if (words.get(0).equals("begin")) {
            return String.valueOf(++calls);
        }
        known.put(words.get(1), Long.valueOf(words.get(2)));
        answered += words.get(2).equals("0") ? 0 : 1;
        return "noted";
    }

    @Override
    public synchronized long progress() {
        return answered;
    }

    @Override
    public synchronized String check(App app) {
        Map<String, Long> counts = app.lua()
                .execute(
                        LuaCall.source("return redis.call('HGETALL', KEYS[1])")
                                .keys(KEY)
                                .readOnly(true)
                                .rollback(false),
                        new ParameterizedTypeReference<Map<String, Long>>() {});
        assertThat(counts.entrySet().stream().filter(count -> count.getValue() != 1))
                .as("scripts that ran twice")
                .isEmpty();
        assertThat(known.entrySet().stream()
                        .filter(call -> !call.getValue().equals(counts.getOrDefault(call.getKey(), 0L))))
                .as("scripts that were answered and forgotten, or refused and run")
                .isEmpty();
        return "%d scripts, %d of unknown outcome".formatted(answered, calls - known.size());
    }

    private static long once(App app, String id) {
        try {
            return app.lua().execute(COUNT.args(id), long.class);
        } catch (StoreUnavailableException didNotRun) {
            return 0;
        }
    }
}
