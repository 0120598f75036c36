package io.github.distlock.testing;

import io.github.distlock.internal.redis.Slots;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** What rented services and proxies do, by their manuals. docs/reference/redis.md says which does what. */
public final class Rules {
    public static final Pattern COMPUTED_NAME =
            Pattern.compile("redis\\.p?call\\b(?!\\s*\\(\\s*(['\"])\\w+\\1\\s*[,)])");

    private Rules() {}

    public static Proxy.Rule refusesKeysOfTwoSlots(String error) {
        return refuses(
                request -> request.keys().stream().map(Slots::of).distinct().count() > 1, error);
    }

    public static Proxy.Rule lacks(String command) {
        return refuses(request -> request.is(command), "ERR unknown command '" + command + "'");
    }

    public static Proxy.Rule hangsUpOn(String command) {
        return (request, onward) -> {
            if (request.is(command)) {
                throw new IOException("unsupported");
            }
            return onward.send(request);
        };
    }

    /** A script that calls it gets the error of an unknown command. */
    public static Proxy.Rule lacksInScripts(String command) {
        return (request, onward) -> {
            List<String> words = new ArrayList<>(request.words());
            if (request.is("EVAL")) {
                words.set(1, words.get(1).replace("call('" + command + "'", "call('NO" + command + "'"));
            }
            return onward.send(new Proxy.Request(words));
        };
    }

    public static Proxy.Rule takesOnlyLiteralNames() {
        return refuses(
                request -> request.is("EVAL")
                        && COMPUTED_NAME.matcher(request.words().get(1)).find(),
                "ERR bad lua script for redis cluster, first parameter of redis.call/redis.pcall must be a single literal string");
    }

    public static Proxy.Rule changesInfo(UnaryOperator<String> change) {
        return (request, onward) -> {
            String reply = onward.send(request);
            return request.is("INFO") && reply.startsWith("$") ? Proxy.bulk(change.apply(Proxy.textOf(reply))) : reply;
        };
    }

    /** The server runs a matching request, and the proxy then answers with an error of its own. */
    public static Proxy.Rule failsAfter(Predicate<Proxy.Request> which, String error) {
        return (request, onward) -> {
            String reply = onward.send(request);
            return !reply.startsWith("-NOSCRIPT") && which.test(request) ? "-" + error + "\r\n" : reply;
        };
    }

    public static Proxy.Rule refuses(Predicate<Proxy.Request> which, String error) {
        return (request, onward) -> which.test(request) ? "-" + error + "\r\n" : onward.send(request);
    }
}
