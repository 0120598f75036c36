package io.github.distlock.internal.redisson;

import org.redisson.client.RedisAskException;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;

/** Reads the exceptions into which Redisson turns a server's errors. */
public final class RedisErrors {

    private RedisErrors() {}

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
