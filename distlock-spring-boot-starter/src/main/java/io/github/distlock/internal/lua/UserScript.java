package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.ServerErrorException;
import io.github.distlock.lua.LuaScriptException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.Assert;

/** A user's script inside the text that runs it. The user's lines come first, so they keep their numbers. */
final class UserScript {
    private static final int MAX_BYTES = 1 << 20;
    private static final String GUARDED = Script.read("script/journal", "script/guard", "script/run");
    private static final String UNGUARDED = Script.read("script/unguarded", "script/run");
    private static final Pattern COMPILE_ERROR =
            Pattern.compile("(?s)Error compiling script.*?user_script:(\\d+): (.*)");

    final String name;
    /** What receipts know the script by: its name, or for inline Lua its text. */
    final String identity;

    final LuaText text;
    final Script wrapped;
    final boolean readOnly;

    /** Everything that decides the text that is sent. */
    record Form(
            @Nullable String script, @Nullable String source, boolean rollback, boolean readOnly, boolean receipts) {}

    /** Throws {@link IllegalArgumentException} for a script that is missing, too long or used in a way that cannot work. */
    UserScript(Form form, long maxSteps, ResourceLoader resources) {
        this.name = requireNonNullElse(form.script(), "inline");
        String source = form.source() != null ? form.source() : load(name, resources);
        Assert.isTrue(
                source.getBytes(UTF_8).length <= MAX_BYTES,
                () -> "the script " + name + " is longer than " + MAX_BYTES + " bytes");
        this.identity = form.source() != null ? source : name;

        source = source.replaceFirst("^\uFEFF", "");
        String shebang = source.startsWith("#!") ? source.substring(0, Token.endOfLine(source, 0)) : "";
        // Redis 6.2 knows no shebang, so one is passed on only for flags that the server itself must apply.
        boolean passesShebang = shebang.contains("allow-") || shebang.contains("no-cluster");
        String body = source.substring(shebang.length());
        this.text = new LuaText(body);
        this.readOnly = form.readOnly() || shebang.contains("no-writes");
        Assert.isTrue(!(readOnly && form.receipts()), "a readOnly call takes no requestId, since a receipt is a write");
        text.strayEnd().ifPresent(line -> {
            throw new LuaScriptException(name, line, "this 'end' or 'until' closes no block", true);
        });

        String code =
                (form.rollback() ? text.withSteps() : body).replaceFirst(passesShebang ? "^(\r\n|\n|\r)" : "^", "");
        boolean guarded = form.rollback() || readOnly;
        this.wrapped = Script.of(
                "script " + name,
                (passesShebang ? shebang + "\n" : "")
                        + opening(form.rollback() ? Long.toString(maxSteps) : "math.huge", guarded) + code
                        + "\nend local __lines, __read_only, __receipts, __line = " + text.lines() + ", " + readOnly
                        + ", " + form.receipts() + "\n"
                        + (guarded ? GUARDED : UNGUARDED));
    }

    /** A script that Redis compiles with the user's text, and that returns before that runs. */
    Script syntaxCheck() {
        return Script.of("script " + name, "do return {} end " + text.text());
    }

    /** The failure as the user's script's own, if Redis could not compile that. */
    Throwable explain(Throwable failure) {
        Matcher syntax = COMPILE_ERROR.matcher(failure instanceof ServerErrorException refusal ? refusal.error() : "");
        return syntax.find()
                ? new LuaScriptException(
                        name,
                        Math.min(text.lines(), Integer.parseInt(syntax.group(1))),
                        syntax.group(2).strip(),
                        true)
                : failure;
    }

    /** Hides each way to the real {@code redis}. */
    private String opening(String steps, boolean guarded) {
        return "local __steps, __halt = " + steps + " local function __body("
                + (guarded ? "redis, server, loadstring" : "__a, __b, __c") + (text.mentions("...") ? ", ...) " : ") ")
                + (guarded && (text.mentions("load") || text.mentions("getfenv"))
                        ? "local load, getfenv = loadstring, loadstring "
                        : "")
                + (guarded && text.mentions("_G")
                        ? "local _G = setmetatable({redis = redis, server = server}, {__index = _G}) "
                        : "")
                + "do end ";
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
