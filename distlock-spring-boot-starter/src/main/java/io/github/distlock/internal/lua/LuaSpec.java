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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What {@link AtomicLua} says of one method. */
record LuaSpec(
        String method,
        UserScript script,
        List<ValueExpression> keys,
        List<ValueExpression> args,
        @Nullable ValueExpression requestId,
        ReturnKind returnKind,
        ResultReader reader) {
    /** @param scripts finds a script and checks its syntax */
    static LuaSpec read(AnnotatedMethod method, AtomicLua annotation, Function<UserScript.Form, UserScript> scripts) {
        boolean inline = !annotation.source().isBlank();
        if (inline == !annotation.script().isBlank()) {
            throw new SetupException("it needs either script or source", "Set exactly one of them");
        }
        List<ValueExpression> keys = Arrays.stream(annotation.keys())
                .map(key -> method.expression("keys", key))
                .toList();
        List<ValueExpression> args = Arrays.stream(annotation.args())
                .map(arg -> method.expression("args", arg))
                .toList();
        ValueExpression requestId =
                annotation.requestId().isBlank() ? null : method.expression("requestId", annotation.requestId());
        ReturnKind returnKind = method.returnKind();
        try {
            ResultReader reader = ResultReaders.of(
                    !method.isSuspending() && (returnKind == ReturnKind.FUTURE || returnKind == ReturnKind.MONO)
                            ? method.returnType().getGeneric(0)
                            : method.returnType());
            UserScript script = scripts.apply(new UserScript.Form(
                    inline ? null : method.text(annotation.script()),
                    inline ? annotation.source() : null,
                    annotation.rollback(),
                    annotation.readOnly(),
                    requestId != null,
                    annotation.waitForReplicas()));
            return new LuaSpec(method.name(), script, keys, args, requestId, returnKind, reader);
        } catch (IllegalArgumentException e) {
            throw new SetupException(String.valueOf(e.getMessage()), "Correct the annotation or the method", e);
        } catch (LuaScriptException e) {
            throw new SetupException(
                    "the script " + e.script() + " has a syntax error at line " + e.line() + ": " + e.error(),
                    "Correct the script",
                    e);
        }
    }

    ScriptRunner.Request requestOf(Invocation call) {
        List<String> keyValues = new ArrayList<>(keys.size());
        keys.forEach(key -> keyValues.addAll(key.keys(call)));
        List<Object> argValues = new ArrayList<>(args.size());
        args.forEach(arg -> argValues.addAll(arg.arguments(call)));
        return new ScriptRunner.Request(
                method, script, keyValues, argValues, requestId == null ? null : requestId.key(call), reader);
    }
}
