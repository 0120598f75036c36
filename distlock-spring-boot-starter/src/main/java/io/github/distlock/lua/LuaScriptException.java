package io.github.distlock.lua;

import io.github.distlock.DistlockException;

/** A script failed, or its reply did not fit the declared type. */
public class LuaScriptException extends DistlockException {

    private static final long serialVersionUID = 1L;

    private final String script;
    private final int line;
    private final String error;
    private final boolean rolledBack;

    public LuaScriptException(String script, int line, String error, boolean rolledBack) {
        super("Script " + script + " failed" + (line > 0 ? " at line " + line : "") + ": " + error
                + (rolledBack ? " (nothing was changed)" : " (its writes, if any, remain)"));
        this.script = script;
        this.line = line;
        this.error = error;
        this.rolledBack = rolledBack;
    }

    /** The script's name as it was given, or {@code inline}. */
    public String script() {
        return script;
    }

    /** The line in the script's own text, or 0 when the error has none. */
    public int line() {
        return line;
    }

    /** The error's text as the script or the command gave it, followed by the key or argument whose lack has caused it, if any. */
    public String error() {
        return error;
    }

    /** True when the data is as it was before the call. */
    public boolean rolledBack() {
        return rolledBack;
    }
}
