package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.ServerDependent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;

@ServerDependent
class ResultReaderIT extends OnRedis {
    private final App app = new App(redis);

    enum Size {
        SMALL
    }

    record Line(String sku, int units, Optional<Size> size) {}

    record Positive(int units) {
        Positive {
            Assert.isTrue(units > 0, "not positive");
        }
    }

    @AfterAll
    void stop() {
        app.close();
    }

    static Stream<Arguments> conversions() {
        Line line = new Line("a", 2, Optional.of(Size.SMALL));
        return Stream.of(
                arguments("3.9", double.class, 3.9),
                arguments("3.9", BigDecimal.class, new BigDecimal("3.9")),
                arguments("3.9", String.class, "3.9"),
                arguments("'3.8999999999999999'", double.class, 3.9),
                arguments("-1/0", double.class, Double.NEGATIVE_INFINITY),
                arguments("7", double.class, 7.0),
                arguments("'7'", int.class, 7),
                arguments("ARGV[1]", long.class, Long.MAX_VALUE),
                arguments("ARGV[1]", String.class, "9223372036854775807"),
                arguments("false", boolean.class, false),
                arguments("nil", boolean.class, false),
                arguments("nil", Boolean.class, null),
                arguments("1", boolean.class, true),
                arguments("redis.call('SET', 'k', 1)", boolean.class, true),
                arguments("redis.call('PING')", String.class, "PONG"),
                arguments("redis.call('GET', 'none')", String.class, null),
                arguments("nil", Long.class, null),
                arguments("{}", void.class, null),
                arguments("'\\255\\0'", byte[].class, new byte[] {-1, 0}),
                arguments("'SMALL'", Size.class, Size.SMALL),
                arguments("false", generic(Optional.class, Long.class), Optional.empty()),
                arguments("false", generic(Optional.class, Boolean.class), Optional.of(false)),
                arguments("{}", generic(List.class, Long.class), List.of()),
                arguments("nil", generic(List.class, Long.class), List.of()),
                arguments("{1, false, '3'}", generic(List.class, Long.class), Arrays.asList(1L, null, 3L)),
                arguments("{'map', 'nil'}", generic(List.class, String.class), List.of("map", "nil")),
                arguments("{}", generic(Map.class, String.class, Long.class), Map.of()),
                arguments("{'a', '1'}", generic(Map.class, String.class, Long.class), Map.of("a", 1L)),
                arguments("{map = {a = 1}}", Map.class, Map.of("a", 1L)),
                arguments("{ok = true, n = 1}", Map.class, Map.of("ok", true, "n", 1L)),
                arguments("{'a', 2, 'SMALL'}", Line.class, line),
                arguments("{{sku = 'a', units = 2, size = 'SMALL'}}", generic(List.class, Line.class), List.of(line)));
    }

    static Stream<Arguments> losses() {
        return Stream.of(
                arguments("3.9", long.class, "3.9 is not a whole number. Declare double or BigDecimal"),
                arguments("'3.9'", int.class, "'3.9' is not a whole number. Declare double or BigDecimal"),
                arguments("'100e2147483647'", long.class, "the declared type"),
                arguments(
                        "{-1}",
                        Positive.class,
                        "[-1] makes the constructor throw java.lang.IllegalArgumentException: not positive. Return what Positive accepts"),
                arguments("2^31", int.class, "2147483648 is out of range. Declare long or BigDecimal"),
                arguments("ARGV[1] .. 0", long.class, "'92233720368547758070' is out of range. Declare BigDecimal"),
                arguments("tonumber(ARGV[1])", long.class, "9.223372036854776E18 may have lost precision"),
                arguments("tonumber(ARGV[1])", String.class, "Return it as a string"),
                arguments(
                        "ARGV[1]",
                        double.class,
                        "'9223372036854775807' has more digits than a double. Declare BigDecimal"),
                arguments("nil", long.class, "nil is no value for a long. Declare Long or Optional"),
                arguments("'two\\nlines'", long.class, "'two?lines' is not a number. Declare String"),
                arguments("2", boolean.class, "2 is neither true nor false. Declare"),
                arguments("'\\255'", String.class, "is not UTF-8 text. Declare byte[]"),
                arguments("'LARGE'", Size.class, "'LARGE' is no constant of Size. Return one of [SMALL]"),
                arguments("{1}", long.class, "[1] is a table, not one value. Declare a List"),
                arguments("1", List.class, "1 is not a list. Return an array"),
                arguments("{'a'}", Map.class, "['a'] has an odd length. Return names and values in turn"),
                arguments("{'a', 1, 'a', 2}", Map.class, "['a', 1, 'a', 2] has a name twice. Declare a List"),
                arguments("{'a', 2}", Line.class, "['a', 2] has 2 values. Return one for each of [sku, units, size]"),
                arguments(
                        "{sku = 'a', units = 2, colour = 1}",
                        Line.class,
                        "'colour' is no component of Line. Return only [sku, units, size]"),
                arguments("{redis.pcall('NONE')}", List.class, "an error reply. Use redis.call"));
    }

    @ParameterizedTest
    @MethodSource("conversions")
    void convertsByTheDeclaredType(String value, Type type, Object expected) {
        assertThat(read(value, type)).isEqualTo(expected);
    }

    @ParameterizedTest
    @MethodSource("losses")
    void aConversionThatWouldLoseSomethingThrowsWithTheValueAndTheFix(String value, Type type, String advice) {
        assertThatThrownBy(() -> read(value, type))
                .isInstanceOf(LuaScriptException.class)
                .hasMessageContainingAll("Script inline", "does not fit", advice);
    }

    private Object read(String value, Type type) {
        return app.lua()
                .execute(
                        LuaCall.source("return " + value).args(Long.MAX_VALUE),
                        ParameterizedTypeReference.<Object>forType(type));
    }

    private static Type generic(Class<?> type, Class<?>... arguments) {
        return ResolvableType.forClassWithGenerics(type, arguments).getType();
    }
}
