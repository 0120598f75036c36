package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.io.ClassPathResource;

/** A script's text and hash, and whether its writes must reach the replicas before they count. */
public final class Script {

    private final String name;
    private final byte[] text;
    private final byte[] sha;
    private final boolean replicated;

    private Script(String name, String text, boolean replicated) {
        this.name = name;
        this.text = text.getBytes(UTF_8);
        this.sha = Digests.sha1(this.text).getBytes(UTF_8);
        this.replicated = replicated;
    }

    public static Script of(String name, String text) {
        return new Script(name, text, false);
    }

    /** One of our own scripts: the named files, joined. The last one names it. */
    public static Script load(String... files) {
        return new Script(files[files.length - 1], read(files), false);
    }

    /**
     * One of our own scripts that follows the contract in {@code replicas.lua}. Calls of such scripts reach a server
     * in the order in which they were made, so one call can undo an earlier one that is still unanswered.
     */
    public static Script loadReplicated(String... files) {
        return new Script(files[files.length - 1], read("replicas") + read(files), true);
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

    boolean replicated() {
        return replicated;
    }

    @Override
    public String toString() {
        return name;
    }
}
