package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.DistlockException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.CallersFuture;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.NameMapping;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.redis.Layout;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.lua.LuaScriptException;
import java.nio.charset.CharsetEncoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.Assert;
import org.springframework.util.ConcurrentLruCache;

/** Sends users' scripts: once, or until answered when a receipt or readOnly makes that safe. */
public final class ScriptRunner {
    private static final int MAX_KEYS = 10_000;
    private static final int MAX_ARGS = 100_000;
    private static final int MAX_ASYNC = 50_000;
    private static final int CACHED = 1000;

    private final Redis redis;
    private final LuaProperties settings;
    private final NameMapping mapping;
    private final Scheduler scheduler;
    private final Telemetry telemetry;
    private final CallbackPool callbacks;
    private final ConcurrentLruCache<UserScript.Form, UserScript> scripts;
    private final Semaphore asyncCalls = new Semaphore(MAX_ASYNC);
    private volatile boolean checksSyntax = true;

    /** One call, with its values as they travel. */
    record Request(
            String method,
            UserScript script,
            List<String> keys,
            List<Object> args,
            @Nullable String id,
            ResultReader reader) {}

    public ScriptRunner(
            Redis redis,
            LuaProperties settings,
            NameMapping mapping,
            ResourceLoader resources,
            Scheduler scheduler,
            Telemetry telemetry) {
        this.redis = redis;
        this.settings = settings;
        this.mapping = mapping;
        this.scheduler = scheduler;
        this.telemetry = telemetry;
        this.callbacks = new CallbackPool(scheduler);
        this.scripts = new ConcurrentLruCache<>(CACHED, form -> new UserScript(form, settings, resources));
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The request's reader gives a T.
    <T> @Nullable T execute(Request request) {
        Telemetry.Span span = start(request);
        CompletableFuture<Reply> reply = send(request);
        Futures.blockUninterruptibly(reply);
        return (T) read(request, Futures.await(answer(request, span, reply)));
    }

    @SuppressWarnings("unchecked")
    <T> CompletableFuture<@Nullable T> executeAsync(Request request) {
        Telemetry.Span span = start(request);
        if (!asyncCalls.tryAcquire()) {
            Throwable refusal = new StoreUnavailableException(
                    MAX_ASYNC + " asynchronous scripts are under way, which is the limit, so this one was not sent",
                    null);
            span.end(Telemetry.outcomeOf(refusal));
            return CallersFuture.of(CompletableFuture.failedFuture(refusal));
        }
        return CallersFuture.of(callbacks
                .deliver(answer(request, span, send(request)))
                .whenComplete((reply, failure) -> asyncCalls.release())
                .thenApply(reply -> (T) read(request, reply)));
    }

    boolean mapsKeys() {
        return mapping.mapper() != null;
    }

    /** The request with its keys as the application's client names them. It is to be made on the caller's thread. */
    Request mapped(Request request) {
        if (!mapsKeys()) {
            return request;
        }
        List<String> keys = request.keys().stream().map(mapping::of).toList();
        return new Request(request.method(), request.script(), keys, request.args(), request.id(), request.reader());
    }

    UserScript script(UserScript.Form form) {
        return scripts.get(form);
    }

    /** Has Redis compile the script. While Redis is away, a syntax error is left to the first call. */
    void checkSyntax(UserScript script) {
        if (!checksSyntax) {
            return;
        }
        try {
            Futures.await(redis.repeatable(
                    script.syntaxCheck(), List.of(redis.namespace().of("distlock:probe")), List.of(), deadline()));
        } catch (DistlockException e) {
            if (script.explain(e) instanceof LuaScriptException syntax) {
                throw syntax;
            }
            checksSyntax = false;
        }
    }

    private Telemetry.Span start(Request request) {
        check(request);
        checkPlace(request, redis.layout());
        return telemetry.start("distlock.script", request.method(), "redis");
    }

    private CompletableFuture<Reply> send(Request request) {
        long deadline = deadline();
        return Futures.attempt(() -> redis.withTraits(deadline, traits -> {
            checkPlace(request, traits.layout());
            Script script = request.script().wrapped(traits.takesComputedNames());
            return request.id() != null
                    ? sendWithReceipt(request, request.id(), script, traits.layout(), deadline)
                    : request.script().isReadOnly()
                            ? redis.repeatable(script, request.keys(), request.args(), deadline)
                            : redis.once(script, request.keys(), request.args(), deadline);
        }));
    }

    private CompletableFuture<Reply> answer(Request request, Telemetry.Span span, CompletableFuture<Reply> reply) {
        return reply.handle((sent, thrown) -> {
            if (thrown != null) {
                Throwable failure = request.script().explain(Futures.cause(thrown));
                span.end(Telemetry.outcomeOf(failure));
                throw Futures.rethrow(failure);
            }
            Reply answer = request.id() == null && sent.size() == 1
                    ? new Reply(List.of(0L, sent.values().get(0)), sent.confirmed(), sent.repeated())
                    : sent;
            span.end(answer.number(0) == 0 ? "success" : "error");
            if (answer.number(0) == 1 && answer.number(3) == 1) {
                telemetry.count("distlock.script.rollbacks", request.method(), "redis");
            }
            return answer;
        });
    }

    private CompletableFuture<Reply> sendWithReceipt(
            Request request, String id, Script script, Layout layout, long deadline) {
        List<Object> identity = new ArrayList<>(List.of(request.script().identity(), id));
        identity.addAll(request.keys());
        String name = Digests.of(identity);
        List<String> keys = new ArrayList<>(request.keys());
        String receipts = redis.namespace().of("distlock:receipt");
        keys.add(receipts + layout.tagFor(keys.isEmpty() ? name : keys.get(0)) + ":" + name);
        List<Object> args = new ArrayList<>(request.args());
        args.add(Digests.of(request.args()));
        args.add(settings.receiptTtl().toMillis());
        // Where formats 1 and 2 have it behind such a proxy.
        args.add(layout.goesByFirstKey() ? receipts + ":" + name : "");
        return redis.repeatable(script, keys, args, deadline);
    }

    private void check(Request request) {
        List<String> keys = request.keys();
        Assert.isTrue(
                keys.size() <= MAX_KEYS, () -> "A script takes at most " + MAX_KEYS + " keys, not " + keys.size());
        Assert.isTrue(
                request.args().size() <= MAX_ARGS,
                () -> "A script takes at most " + MAX_ARGS + " arguments, not "
                        + request.args().size());
        CharsetEncoder utf8 = UTF_8.newEncoder();
        for (List<?> values : List.of(keys, request.args(), Collections.singletonList(request.id()))) {
            for (Object value : values) {
                Assert.isTrue(
                        !(value instanceof String text) || utf8.canEncode(text),
                        "A script's key, argument or requestId has half of a surrogate pair");
            }
        }
    }

    private static void checkPlace(Request request, Layout layout) {
        layout.checkTogether(request.keys());
        Assert.isTrue(
                !layout.goesByFirstKey() || !request.keys().isEmpty(),
                "The proxy picks a script's server by its first key, so the script needs one. Pass each key that it uses");
    }

    private @Nullable Object read(Request request, Reply reply) {
        String script = request.script().name();

        if (reply.number(0) == 1) {
            throw request.script()
                    .failure(reply, request.keys().size(), request.args().size());
        }
        Assert.isTrue(
                reply.number(0) == 0,
                () -> "The requestId '" + request.id() + "' was already used for " + script + " with other arguments");
        try {
            return request.reader().read(ResultReader.decode(reply.values().get(1)));
        } catch (ReplyConversionException | ArithmeticException e) {
            throw new LuaScriptException(
                    script, 0, "its reply does not fit the declared type: " + e.getMessage(), false);
        }
    }

    private long deadline() {
        return scheduler.now() + settings.timeout().toNanos();
    }
}
