package io.github.distlock.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.internal.stock.StockStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaClosure;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Prototype;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.compiler.LuaC;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JsePlatform;

/** Runs distlock's real scripts on a {@link Keyspace}, with a Lua interpreter in the JVM. */
public final class ScriptedRedis {
    private static final Map<List<Object>, Prototype> COMPILED = new ConcurrentHashMap<>();
    private static final Globals LIBRARY = library();

    private final Keyspace keyspace;
    private final UnaryOperator<String> edit;
    private final LuaTable globals = new LuaTable();

    /** @param edit changes each script's text, so that a test can break a rule */
    public ScriptedRedis(LongSupplier millis, UnaryOperator<String> edit) {
        this.keyspace = new Keyspace(millis);
        this.edit = edit;
        LuaValue call = function(words -> toLua(keyspace.call(
                words.tojstring(1),
                IntStream.rangeClosed(2, words.narg())
                        .mapToObj(words::tojstring)
                        .toArray(String[]::new))));
        globals.setmetatable(LuaValue.tableOf(new LuaValue[] {LuaValue.INDEX, LIBRARY}));
        globals.set(
                "redis",
                LuaValue.tableOf(new LuaValue[] {LuaValue.valueOf("call"), call, LuaValue.valueOf("pcall"), call}));
    }

    public Keyspace keyspace() {
        return keyspace;
    }

    /** As a store, whose calls take this way to the server. It has two masters. */
    public StockStore through(BiFunction<Supplier<Reply>, Long, CompletableFuture<Reply>> link) {
        return new StockStore() {
            @Override
            public CompletableFuture<Reply> run(Script script, List<String> keys, List<?> args, long deadline) {
                return link.apply(() -> evaluate(script, keys, args), deadline);
            }

            @Override
            public List<List<Integer>> slotsByMaster(IntStream slots) {
                return List.copyOf(slots.boxed()
                        .collect(Collectors.groupingBy(
                                slot -> slot < Slots.COUNT / 2, LinkedHashMap::new, Collectors.toList()))
                        .values());
            }
        };
    }

    private Reply evaluate(Script script, List<String> keys, List<?> args) {
        Prototype code = COMPILED.computeIfAbsent(List.of(script.toString(), edit), absent -> compile(script));
        synchronized (keyspace) {
            globals.set("KEYS", toLua(keys));
            globals.set(
                    "ARGV",
                    toLua(Stream.concat(args.stream(), Stream.of("").filter(lone -> script.isBatched()))
                            .map(String::valueOf)
                            .toList()));
            Object reply = fromLua(new LuaClosure(code, globals).call());
            return new Reply(reply instanceof List<?> values ? values : List.of(reply), true, false);
        }
    }

    private Prototype compile(Script script) {
        try {
            return LuaC.instance.compile(
                    new ByteArrayInputStream(
                            edit.apply(new String(script.text(), UTF_8)).getBytes(UTF_8)),
                    script.toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static LuaValue toLua(Object reply) {
        if (reply instanceof List<?> items) {
            return LuaValue.listOf(items.stream().map(ScriptedRedis::toLua).toArray(LuaValue[]::new));
        } else if (reply instanceof Boolean) {
            return LuaValue.tableOf(new LuaValue[] {LuaValue.valueOf("ok"), LuaValue.valueOf("OK")});
        } else if (reply instanceof Long number) {
            return LuaValue.valueOf(number.doubleValue());
        }
        return reply == null ? LuaValue.FALSE : LuaValue.valueOf((String) reply);
    }

    private static Object fromLua(LuaValue value) {
        return switch (value.type()) {
            case LuaValue.TTABLE ->
                IntStream.rangeClosed(1, value.length())
                        .mapToObj(value::get)
                        .map(ScriptedRedis::fromLua)
                        .toList();
            case LuaValue.TNUMBER -> value.tolong();
            default -> value.checkjstring().getBytes(UTF_8);
        };
    }

    /** The interpreter has Lua 5.2's names, and ignores a format's precision. */
    private static Globals library() {
        Globals library = JsePlatform.standardGlobals();
        library.set("unpack", library.get("table").get("unpack"));
        library.get("string")
                .set(
                        "format",
                        function(args -> LuaValue.valueOf(args.tojstring(1)
                                .replace("%.0f", new BigDecimal(args.checkdouble(2)).toPlainString()))));
        return library;
    }

    private static LuaValue function(Function<Varargs, LuaValue> body) {
        return new VarArgFunction() {
            @Override
            public Varargs invoke(Varargs args) {
                return body.apply(args);
            }
        };
    }
}
