package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.springframework.core.io.ClassPathResource;

/** A script's text and hash, and how its calls are to travel. */
@SuppressWarnings("ArrayRecordComponent")
public record Script(String name, byte[] text, byte[] sha, Durability durability, Lane lane, boolean isBatched) {
    /** How a call gets to its connection. */
    public enum Lane {
        /** At once. */
        DIRECT,
        /** At once, and behind the earlier calls on its first key. */
        ORDERED,
        /** When the server is not behind with its like. */
        ADMITTED
    }

    public static Script of(String name, String text) {
        return of(name, text, false);
    }

    private static Script of(String name, String text, boolean isBatched) {
        byte[] bytes = text.getBytes(UTF_8);
        return new Script(name, bytes, Digests.sha1(bytes).getBytes(UTF_8), Durability.NONE, Lane.DIRECT, isBatched);
    }

    /** One of our own scripts: the named files, joined. The last one names it. */
    public static Script load(String... files) {
        return of(files[files.length - 1], read(files));
    }

    /**
     * As {@link #load}, for a script whose calls may share one run. The last file runs for each call, and those before it
     * run once, so they must not use KEYS or ARGV.
     */
    public static Script batched(String... files) {
        String last = files[files.length - 1];
        String opening = read(Arrays.copyOf(files, files.length - 1));
        return of(
                last,
                "local finish\n" + opening + "local function call(KEYS, ARGV)\n" + read(last) + "end\n" + read("batch"),
                true);
    }

    public Script with(Durability wanted) {
        return wanted == durability ? this : new Script(name, text, sha, wanted, lane, isBatched);
    }

    /**
     * Calls of such scripts that have the same first key reach a server in the order in which they were made. So one can
     * undo an earlier one that is still unanswered.
     */
    public Script inOrder() {
        return new Script(name, text, sha, durability, Lane.ORDERED, isBatched);
    }

    /** For a script that begins new work. It is refused when the server is overloaded, so that the work under way can end. */
    public Script sheddable() {
        return new Script(name, text, sha, durability, Lane.ADMITTED, isBatched);
    }

    public static String read(String... files) {
        StringBuilder text = new StringBuilder();
        for (String file : files) {
            try {
                text.append(new ClassPathResource("META-INF/distlock/" + file + ".lua", Script.class.getClassLoader())
                        .getContentAsString(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return text.toString();
    }

    @Override
    public String toString() {
        return name;
    }
}
