package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random command sequences, run through the wrapper and through plain EVAL. */
class RollbackPropertyIT extends OnRedis {
    private static final String FAR = "4102444800";
    /** In a command K is any key, lower-case letters are a key of that type, M a member, N a small number and OLD a stream id. */
    private static final List<String> COMMANDS = List.of(
            ("SET K M;SET K N KEEPTTL;SET s M EXAT FAR;SET K M NX;SETNX K N;GETSET s N;GETDEL s;GETEX s PERSIST;APPEND s M;SETRANGE s 3 M;GET n;INCR n;GET n;DECRBY n N;INCRBY K N;INCRBYFLOAT n 0.5;MSET K M K N;MSETNX K M K M;GET K;"
                            + "SETBIT s 5 1;SETBIT s 1 0;SETBIT s 200 1;BITOP XOR K s n;BITFIELD s INCRBY u4 0 3;PFADD p M;PFMERGE K p;"
                            + "HSET h M N M N;hset K M N;HSETNX h M N;HMSET h M N;HDEL h M M;HDEL h a b c d;HINCRBY h M N;HINCRBYFLOAT h M 1.5;HSET h M;HLEN h;HEXPIREAT h FAR FIELDS 2 M M;HPERSIST h FIELDS 1 M;HGETDEL h FIELDS 2 M M;HSETEX h EXAT FAR FIELDS 1 M N;"
                            + "LPUSH l M M;RPUSH K M;RPUSHX l M;LPUSHX K M;LPOP l;RPOP l 2;LPOP l 9;LSET l N M;LTRIM l N N;LTRIM l 0 1;LREM l 0 M;LINSERT l BEFORE M M;RPOPLPUSH l K;LMOVE l l left RIGHT;LMOVE K l RIGHT LEFT;SORT l ALPHA STORE K;LRANGE l 0 -1;LREM l N M;LINSERT l after M M;LMPOP 2 K l RIGHT COUNT 2;RENAME l K;RPUSH l a a b;"
                            + "SADD e M M;SADD K M;SREM e M M;SREM e a b c d;SPOP e 9;SMOVE e K M;SMOVE K e M;SUNIONSTORE K e e;SDIFFSTORE e e K;"
                            + "ZADD z N M 0.1 M;ZADD z xx CH N M;ZADD K GT inf M;ZADD z INCR N M;ZINCRBY z 0.7 M;ZREM z M M;ZPOPMIN z;ZPOPMAX z 9;ZREMRANGEBYSCORE z (0 N;ZREMRANGEBYRANK z N N;ZUNIONSTORE K 2 z e;ZRANGESTORE K z 0 1;GEOADD z 13 38 M;ZMPOP 2 K z MAX COUNT 2;"
                            + "XADD x ID f M;XADD K ID f M;XADD x MAXLEN 1 ID f M;XADD x maxlen = 3 ID f M;XADD x MAXLEN ~ 4 ID f M;XDEL x 1-1;XTRIM x MAXLEN 0;XGROUP CREATE K M 0 MKSTREAM;XLEN x;"
                            + "XADD q MAXLEN N ID f M;XADD q NOMKSTREAM MINID OLD ID f M;XADD q ID f M;XADD q MAXLEN ~ 2 LIMIT 5 ID f M;XADD q MAXLEN = 2 LIMIT 5 ID f M;XTRIM q MAXLEN N;XTRIM q MINID = OLD;XTRIM q MAXLEN ~ 0;XDEL q OLD OLD;XDEL K OLD;XRANGE q - +;XLEN q;"
                            + "XACK q g OLD OLD;XACK K M OLD;XACK q g OLD bad;XPENDING q g;XREADGROUP GROUP g M COUNT 1 STREAMS q >;XREADGROUP GROUP g M NOACK STREAMS q K > >;XREADGROUP GROUP g M STREAMS q OLD;XCLAIM q g M 0 OLD OLD;XCLAIM q g M 0 OLD FORCE RETRYCOUNT 7 JUSTID;XAUTOCLAIM q g M 0 OLD COUNT 1;XGROUP CREATE q M $;XGROUP CREATECONSUMER q g M;XGROUP DELCONSUMER q g M;XGROUP SETID q g 0;XREAD STREAMS q 0;RENAME q K;DEL q;EXPIREAT q FAR;"
                            + "DEL K K;UNLINK K;RENAME K K;RENAMENX K K;COPY K K REPLACE;EXPIREAT K FAR;PEXPIREAT K FAR123;EXPIREAT K 1;EXPIRE K 0;PERSIST K;EXISTS K;TYPE K")
                    .split(";"));

    private static final List<String> KEYS = List.of("s", "n", "h", "l", "e", "z", "x", "q", "p", "absent");
    private static final String FILL = """
            redis.call('SET', 's', 'text') redis.call('SET', 'n', 7) redis.call('HSET', 'h', 'a', 1, 'b', 2)
            redis.call('RPUSH', 'l', 'a', 'b', 'c', 'a') redis.call('SADD', 'e', 'a', 'b') redis.call('ZADD', 'z', 1, 'a', 2.5, 'b')
            redis.call('XADD', 'x', '1-1', 'f', 'a') redis.call('XADD', 'x', '1-2', 'f', 'b') redis.call('PFADD', 'p', 'a')
            for i = 1, 5 do redis.call('XADD', 'q', '1-' .. i, 'f', i) end
            redis.call('XGROUP', 'CREATE', 'q', 'g', 0) redis.call('XREADGROUP', 'GROUP', 'g', 'a', 'COUNT', 3, 'STREAMS', 'q', '>')
            redis.pcall('HPEXPIREAT', 'h', '4102444800777', 'FIELDS', 1, 'a')
            for i, key in ipairs(ARGV) do redis.call('PEXPIREAT', key, '410244480000' .. i) end
            """;

    @Test
    void anErrorLeavesTheKeyspaceAsItWasAndSuccessLeavesWhatEvalLeaves() {
        LuaTemplate lua = app().lua();
        for (int seed = 0; seed < Integer.getInteger("rollback.rounds", 1500); seed++) {
            Random random = new Random(seed);
            String body = script(random);
            List<String> expiring =
                    KEYS.stream().filter(key -> random.nextBoolean()).toList();

            Object before = fill(expiring);
            assertThatThrownBy(() -> lua.execute(LuaCall.source(body + "error('late')"), void.class))
                    .as(body)
                    .hasMessageEndingWith("late (nothing was changed)");
            assertThat(Keyspace.of(redis)).as("undone:%n%s", body).isEqualTo(before);

            if (body.contains("MINID")) {
                // The remains of an undone XADD stop such a trim, if an entry with a lower id has been added behind
                // them.
                fill(expiring);
            }
            Object reply =
                    lua.execute(LuaCall.source(body + "return redis.sha1hex(cjson.encode(replies))"), String.class);
            Object after = Keyspace.of(redis);
            fill(expiring);
            assertThat(reply)
                    .as("reply:%n%s", body)
                    .isEqualTo(redis.call("EVAL", body + "return redis.sha1hex(cjson.encode(replies))", 0));
            assertThat(after).as("data:%n%s", body).isEqualTo(Keyspace.of(redis));
        }
    }

    private Object fill(List<String> expiring) {
        redis.call("FLUSHALL");
        redis.call(Stream.concat(Stream.of("EVAL", FILL, 0), expiring.stream()).toArray());
        return Keyspace.of(redis);
    }

    private static String script(Random random) {
        StringBuilder script = new StringBuilder(
                "local replies = {} local function note(reply) table.insert(replies, type(reply) == 'table' and reply.err and 'error' or reply) end\n");
        // Commands on one type meet each other often only if they are picked from a narrow range.
        int from = random.nextInt(COMMANDS.size());
        for (int i = 0, count = 1 + random.nextInt(12); i < count; i++) {
            String command = COMMANDS.get(
                    (from + random.nextInt(random.nextBoolean() ? 12 : COMMANDS.size())) % COMMANDS.size());
            String id = (i + 2) + "-1";
            String words = Stream.of(command.split(" "))
                    .map(word -> switch (word) {
                        case "K" -> "'" + KEYS.get(random.nextInt(KEYS.size())) + "'";
                        case "M" -> "'" + (char) ('a' + random.nextInt(4)) + "'";
                        case "N" -> String.valueOf(random.nextInt(8) - 3);
                        case "OLD" -> "'" + (1 + random.nextInt(5) / 4 * 2) + "-" + (1 + random.nextInt(5)) + "'";
                        default -> "'" + (word.equals("ID") ? id : word.replace("FAR", FAR)) + "'";
                    })
                    .collect(Collectors.joining(", "));
            // SPOP's order is random, and a trim is journalled in another way when its reply is not used.
            boolean ignored = command.startsWith("SPOP") || (command.startsWith("XTRIM") && random.nextBoolean());
            script.append(ignored ? "redis.pcall(" + words + ")\n" : "note(redis.pcall(" + words + "))\n");
        }
        return script.toString();
    }
}
