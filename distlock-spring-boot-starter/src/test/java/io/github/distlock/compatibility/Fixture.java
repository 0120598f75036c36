package io.github.distlock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Resp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.SimpleJdbcInsert;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.ObjectMapper;

/**
 * A file with what a release has stored: Redis commands, or a table's rows as JSON. Its first line is the time of the
 * recording. Loading moves every time in it forward, as if it had just been recorded, so no fixture ever expires.
 */
record Fixture(int format, String name) {
    private static final Pattern TIME = Pattern.compile("\\b1\\d{12}\\b");
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String COMMANDS_FOR_KEY = """
            local function line(...)
              local words = {...}
              for i = 2, #words do
                words[i] = '"' .. string.gsub(words[i], '[%c"\\\\\\128-\\255]', function(c)
                  return c == '"' and '\\\\"' or string.format('\\\\x%02x', string.byte(c))
                end) .. '"'
              end
              return table.concat(words, ' ')
            end
            local key, lines = KEYS[1], {}
            local kind, ttl = redis.call('TYPE', key).ok, redis.call('PTTL', key)
            if kind == 'string' then
              lines[1] = line('SET', key, redis.call('GET', key))
            elseif kind == 'hash' then
              lines[1] = line('HSET', key, unpack(redis.call('HGETALL', key)))
            elseif kind == 'set' then
              lines[1] = line('SADD', key, unpack(redis.call('SMEMBERS', key)))
            else
              for i, member in ipairs(redis.call('ZRANGE', key, 0, -1)) do
                lines[i] = line('ZADD', key, redis.call('ZSCORE', key, member), member)
              end
            end
            lines[#lines + 1] = ttl > 0 and line('PEXPIRE', key, ttl) or nil
            return lines
            """;

    Path file() {
        return Path.of("src/test/resources/stored/format-" + format, name);
    }

    void saveKeys(List<RedisProcess> masters) throws IOException {
        save(masters.stream()
                .flatMap(master -> master.keys("*").stream()
                        .flatMap(key -> master.list("EVAL", COMMANDS_FOR_KEY, 1, key).stream()))
                .map(String.class::cast));
    }

    /** Each command goes to every master, and the one that has its key takes it. */
    void loadKeys(List<RedisProcess> masters) throws IOException {
        List<String> left = new ArrayList<>(lines());
        for (RedisProcess master : masters) {
            try (Resp connection = new Resp(master.port(), null)) {
                for (String command : List.copyOf(left)) {
                    try {
                        connection.inline(command);
                        left.remove(command);
                    } catch (IllegalStateException elsewhere) {
                        assertThat(elsewhere).hasMessageStartingWith("MOVED");
                    }
                }
            }
        }
        assertThat(left).isEmpty();
    }

    void saveRows(JdbcTemplate jdbc) throws IOException {
        save(jdbc.queryForList("select * from " + name + " order by name").stream()
                .map(row -> {
                    row.replaceAll((column, value) -> value instanceof byte[] bytes ? new String(bytes, UTF_8) : value);
                    return JSON.writeValueAsString(row);
                }));
    }

    void loadRows(JdbcTemplate jdbc) throws IOException {
        for (String line : lines()) {
            Map<String, Object> row = JSON.readValue(line, new TypeReference<>() {});
            Stream.of("result", "fields")
                    .forEach(column -> row.computeIfPresent(column, (same, text) -> ((String) text).getBytes(UTF_8)));
            new SimpleJdbcInsert(jdbc).withTableName(name).execute(row);
        }
    }

    private void save(Stream<String> lines) throws IOException {
        Files.createDirectories(file().getParent());
        Files.write(
                file(),
                Stream.concat(Stream.of(Long.toString(System.currentTimeMillis())), lines)
                        .toList());
    }

    private List<String> lines() throws IOException {
        List<String> lines = Files.readAllLines(file());
        long age = System.currentTimeMillis() - Long.parseLong(lines.get(0));
        return lines.stream()
                .skip(1)
                .map(line -> TIME.matcher(line).replaceAll(time -> Long.toString(Long.parseLong(time.group()) + age)))
                .toList();
    }
}
