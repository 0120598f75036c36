package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.lua.LuaScriptException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/** A user's script, loaded and checked, and ready to be sent. */
final class UserScript {
    private static final int MAX_BYTES = 1 << 20;
    private static final Pattern COMPILE_ERROR =
            Pattern.compile("(?s)Error compiling script.*?user_script:(\\d+): (.*)");
    /** The words of Lua, of Redis and of guard.lua. */
    private static final Pattern MET_A_NIL = Pattern.compile(
            "^(attempt to|bad argument|table index).*\\bnil\\b|must be (a number|strings or integers)|number of arguments specified| needs a (key|channel)");

    private final String name;
    private final String identity;
    private final LuaText text;
    private final Script wrapped;
    private final Supplier<Script> withLiteralNames;
    private final boolean readOnly;

    /** Everything that decides the text that is sent, and how it travels. */
    record Form(
            @Nullable String script,
            @Nullable String source,
            boolean rollback,
            boolean readOnly,
            boolean receipts,
            boolean waitForReplicas) {}

    /** Throws {@link IllegalArgumentException} for a script that is missing, too long or used in a way that cannot work. */
    UserScript(Form form, LuaProperties settings, ResourceLoader resources) {
        this.name = requireNonNullElse(form.script(), "inline");
        String source = form.source() != null ? form.source() : load(name, resources);
        Assert.isTrue(
                source.getBytes(UTF_8).length <= MAX_BYTES,
                () -> "the script " + name + " is longer than " + MAX_BYTES + " bytes");
        Assert.isTrue(
                UTF_8.newEncoder().canEncode(source), () -> "the script " + name + " has half of a surrogate pair");
        this.identity = form.source() != null ? source : name;

        source = source.replaceFirst("^\uFEFF", "");
        Shebang shebang = Shebang.of(name, source);
        this.text = new LuaText(source.substring(shebang.line().length()));
        this.readOnly = form.readOnly() || shebang.forbidsWrites();
        Assert.isTrue(!(readOnly && form.receipts()), "a readOnly call takes no requestId, since a receipt is a write");
        text.strayEnd().ifPresent(line -> {
            throw new LuaScriptException(name, line, "this 'end' or 'until' closes no block", true);
        });
        ScriptWrapper wrapper = new ScriptWrapper(form.rollback(), readOnly, form.receipts(), settings.maxSteps());
        boolean durable = !readOnly && form.waitForReplicas() && settings.waitForReplicas();
        Function<Boolean, Script> wrap =
                literal -> Script.of("script " + name, wrapper.around(shebang.forServer(), text, literal))
                        .with(durable ? Durability.STRICT : Durability.NONE)
                        .sheddable();
        this.wrapped = wrap.apply(false);
        this.withLiteralNames = SingletonSupplier.of(() -> wrap.apply(true));
    }

    String name() {
        return name;
    }

    /** What receipts know the script by: its name, or for inline Lua its text. */
    String identity() {
        return identity;
    }

    Script wrapped(boolean mayComputeNames) {
        return mayComputeNames ? wrapped : withLiteralNames.get();
    }

    boolean isReadOnly() {
        return readOnly;
    }

    /** What a call with so many keys and arguments ends in. An error that a missing one would explain says how many there were. */
    LuaScriptException failure(Reply reply, int keys, int args) {
        String error = reply.text(1);
        String advice =
                MET_A_NIL.matcher(error).find() ? " (keys given: " + keys + ", arguments given: " + args + ")" : "";
        return new LuaScriptException(name, (int) reply.number(2), error + advice, reply.number(3) == 1);
    }

    /** A script that Redis compiles with the user's text, and that returns before that runs. */
    Script syntaxCheck() {
        return Script.of("script " + name, "do return {} end " + text.text());
    }

    /** The failure as the user's script's own, if Redis could not compile that. */
    Throwable explain(Throwable failure) {
        Matcher syntax =
                COMPILE_ERROR.matcher(failure.getClass() == DistlockException.class ? failure.getMessage() : "");
        if (!syntax.find()) {
            return failure;
        }
        int line = Math.min(text.lines(), Integer.parseInt(syntax.group(1)));
        return new LuaScriptException(name, line, syntax.group(2).strip(), true);
    }

    private static String load(String name, ResourceLoader resources) {
        String location = name.contains(":")
                ? name
                : "classpath:lua/" + name.replaceFirst("^/?(lua/(?=.*\\.lua$))?", "")
                        + (name.endsWith(".lua") ? "" : ".lua");
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(resources.getResource(location).getContentAsByteArray()))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("the script " + location + " is not saved as UTF-8", e);
        } catch (IOException e) {
            throw new IllegalArgumentException("the script " + name + " was not found at " + location, e);
        }
    }
}
