package io.github.distlock.internal.redisson;

import org.redisson.client.RedisAskException;
import org.redisson.client.RedisException;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;

/** Reads the exceptions into which Redisson turns a server's errors. */
public final class RedisErrors {

    private RedisErrors() {}

    /** A failure that we found ourselves, of the type that Redisson gives its own. It becomes the cause of what callers get. */
    public static Throwable of(String message) {
        return new RedisException(message);
    }

    /** The server's words, without the channel and the command that Redisson appends. */
    public static String text(Throwable error) {
        return String.valueOf(error.getMessage()).split("\\. channel: ", 2)[0];
    }

    /** MOVED or ASK. */
    public static boolean isRedirect(Throwable error) {
        return error instanceof RedisRedirectException;
    }

    public static boolean isAsk(Throwable error) {
        return error instanceof RedisAskException;
    }

    public static boolean isNoScript(Throwable error) {
        return error instanceof RedisNoScriptException;
    }
}
