package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class LuaTextTest {
    /** Pieces of Lua in which § marks each place that must count a step. */
    private static final List<String> PIECES = List.of(
            "while x do§ end",
            "repeat§ until x",
            "for i=1,2 do§ end",
            "local function f(a, ...)§ end",
            "t.g = function--[[ ) ]]()§end",
            "function t:m ( )§ end",
            "s = 'do \\' repeat'",
            "s = \"function() \\\\\"",
            "s = 'a\\\n do'",
            "s = [[ do ]=] repeat ]]",
            "s = [==[ ]] do ]==]",
            "-- do 循环 'repeat\n",
            "--[[ do\n function() ]]",
            "--[=[ ]] do ]=]",
            "--[ do\r",
            "--[= do\n",
            "undo = do_it + redo",
            "x = a[b[1]]",
            "x = 1e-3 - -2 .. 0xFF",
            "x = 1 --\n");

    @Test
    void countsEachLoopAndFunctionAndTouchesNothingElse() {
        Random random = new Random(4);
        for (int round = 0; round < 2000; round++) {
            String marked = random.ints(12, 0, PIECES.size())
                    .mapToObj(i -> PIECES.get(i)
                            + List.of(" ", "\n", "\r\n", ";", "\t").get(random.nextInt(5)))
                    .collect(Collectors.joining());
            LuaText text = new LuaText(marked.replace("§", ""));
            assertThat(text.withSteps()).isEqualTo(marked.replace("§", LuaText.STEP));
            assertThat(text.strayEnd()).isEmpty();
        }
    }

    @Test
    void anyTextKeepsItsCharactersAndLines() {
        Random random = new Random(5);
        List<String> bits = List.of(
                "do",
                "function",
                "(",
                ")",
                "[",
                "[[",
                "]]",
                "=",
                "--",
                "'",
                "\"",
                "\\",
                "\n",
                " ",
                "库",
                "😀",
                "1.",
                "end",
                "|");
        for (int round = 0; round < 5000; round++) {
            String source = random.ints(15, 0, bits.size()).mapToObj(bits::get).collect(Collectors.joining());
            assertThat(new LuaText(source).withSteps().replace(LuaText.STEP, ""))
                    .isEqualTo(source);
        }
    }
}
