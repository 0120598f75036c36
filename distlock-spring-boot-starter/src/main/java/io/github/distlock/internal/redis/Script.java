package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.io.ClassPathResource;

/** A script's text and hash, and how its calls are to travel. */
public final class Script {
    private final String name;
    private final byte[] text;
    private final byte[] sha;
    private final Durability durability;
    private final boolean ordered;

    private Script(String name, byte[] text, byte[] sha, Durability durability, boolean ordered) {
        this.name = name;
        this.text = text;
        this.sha = sha;
        this.durability = durability;
        this.ordered = ordered;
    }

    public static Script of(String name, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return new Script(name, bytes, Digests.sha1(bytes).getBytes(UTF_8), Durability.NONE, false);
    }

    /** One of our own scripts: the named files, joined. The last one names it. */
    public static Script load(String... files) {
        return of(files[files.length - 1], read(files));
    }

    public Script with(Durability wanted) {
        return wanted == durability ? this : new Script(name, text, sha, wanted, ordered);
    }

    /**
     * Calls of such scripts reach a server in the order in which they were made, so one can undo an earlier one that is
     * still unanswered.
     */
    public Script inOrder() {
        return new Script(name, text, sha, durability, true);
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

    byte[] text() {
        return text;
    }

    byte[] sha() {
        return sha;
    }

    public Durability durability() {
        return durability;
    }

    boolean isOrdered() {
        return ordered;
    }

    @Override
    public String toString() {
        return name;
    }
}
