package io.github.distlock.internal.lua;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScriptException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** An {@link AtomicLua} annotation, read and checked once. */
public final class LuaSpec {
    private final String method;
    private final UserScript script;
    private final List<ValueExpression> keys;
    private final List<ValueExpression> args;
    private final @Nullable ValueExpression requestId;
    private final ReturnKind returnKind;
    private final ResultReader reader;
    private final DefaultLuaTemplate lua;

    public LuaSpec(AnnotatedMethod method, AtomicLua annotation, DefaultLuaTemplate lua) {
        boolean inline = !annotation.source().isBlank();
        if (inline == !annotation.script().isBlank()) {
            throw new SetupException("it needs either script or source", "Set exactly one of them");
        }
        this.method = method.name();
        this.lua = lua;
        this.keys = Arrays.stream(annotation.keys())
                .map(key -> method.expression("keys", key))
                .toList();
        this.args = Arrays.stream(annotation.args())
                .map(arg -> method.expression("args", arg))
                .toList();
        this.requestId =
                annotation.requestId().isBlank() ? null : method.expression("requestId", annotation.requestId());
        this.returnKind = method.returnKind();
        try {
            this.reader = ResultReader.of(
                    returnKind == ReturnKind.FUTURE || returnKind == ReturnKind.MONO
                            ? method.returnType().getGeneric(0)
                            : method.returnType());
            this.script = lua.script(new UserScript.Form(
                    inline ? null : method.text(annotation.script()),
                    inline ? annotation.source() : null,
                    annotation.rollback(),
                    annotation.readOnly(),
                    requestId != null));
            lua.checkSyntax(script);
        } catch (IllegalArgumentException e) {
            throw new SetupException(String.valueOf(e.getMessage()), "Correct the annotation or the method", e);
        } catch (LuaScriptException e) {
            throw new SetupException(
                    "the script " + e.script() + " has a syntax error at line " + e.line() + ": " + e.error(),
                    "Correct the script",
                    e);
        }
        checkSupplied("KEYS", "keys", keys);
        checkSupplied("ARGV", "args", args);
    }

    @Nullable
    Object invoke(Invocation call) {
        List<String> keyValues = new ArrayList<>(keys.size());
        keys.forEach(key -> keyValues.addAll(key.keys(call)));
        List<Object> argValues = new ArrayList<>(args.size());
        args.forEach(arg -> argValues.addAll(arg.arguments(call)));
        DefaultLuaTemplate.Request request = new DefaultLuaTemplate.Request(
                method, script, keyValues, argValues, requestId == null ? null : requestId.key(call), reader);
        return switch (returnKind) {
            case FUTURE -> lua.executeAsync(request);
            case MONO -> Reactive.mono(() -> lua.executeAsync(request));
            default -> lua.execute(request);
        };
    }

    private void checkSupplied(String table, String attribute, List<ValueExpression> expressions) {
        int needed = script.text.highestIndex(table);
        if (needed > expressions.size() && expressions.stream().allMatch(ValueExpression::isSingle)) {
            throw new SetupException(
                    "the script " + script.name + " uses " + table + "[" + needed + "], but " + attribute + " gives "
                            + expressions.size(),
                    "Add to " + attribute + ", or mark the value as optional by writing " + table + "[" + needed
                            + "] or nil");
        }
    }

    /** A class of its own, since Reactor is optional. */
    private static final class Reactive {
        static Object mono(Supplier<CompletableFuture<@Nullable Object>> call) {
            return Mono.fromFuture(call, true);
        }
    }
}
