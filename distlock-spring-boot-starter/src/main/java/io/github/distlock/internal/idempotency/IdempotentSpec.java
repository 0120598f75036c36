package io.github.distlock.internal.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Durations;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.DefaultLockTemplate;
import io.github.distlock.internal.lock.Handle;
import io.github.distlock.internal.lock.Transactions;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.lock.LockOptions;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** An {@link Idempotent} annotation, read and checked once. */
public final class IdempotentSpec {
    private static final Log log = LogFactory.getLog(IdempotentSpec.class);
    private static final int MAX_RESULT_BYTES = 1 << 20;
    private static final int MAX_KEY_BYTES = 1024;

    private final String method;
    private final String name;
    private final ValueExpression key;
    private final Function<Invocation, @Nullable Object> request;
    private final Duration ttl;
    private final Duration waitTime;
    private final ResultCodec codec;
    private final Records records;
    private final DefaultLockTemplate locks;
    private final Transactions callersTransactions;

    public IdempotentSpec(
            AnnotatedMethod method,
            Idempotent annotation,
            Records records,
            DefaultLockTemplate locks,
            Supplier<Json> json) {
        this.method = method.name();
        this.name = method.text(annotation.name());
        if (name.isEmpty()) {
            throw new SetupException("name is blank", "Name the operation, as in name = \"pay\"");
        }
        if (method.returnKind() != ReturnKind.VALUE) {
            throw new SetupException(
                    "the result of an asynchronous method cannot be stored",
                    "Annotate the synchronous method that does the work");
        }
        this.key = method.expression("key", annotation.key());
        this.request = annotation.fingerprint().isBlank()
                ? arguments(method.method())
                : method.expression("fingerprint", annotation.fingerprint())::value;
        this.ttl = Durations.positive(
                "ttl", method.duration("ttl", annotation.ttl()).orElse(Duration.ZERO));
        this.waitTime = method.duration("waitTime", annotation.waitTime()).orElse(Duration.ZERO);
        this.codec = ResultCodec.of(method.returnType(), json);
        this.records = records;
        this.locks = locks;
        this.callersTransactions = locks.transactions().takesPart(method) ? locks.transactions() : Transactions.NONE;
    }

    @Nullable
    Object invoke(Invocation call) {
        String id = key.key(call);
        Assert.isTrue(
                id.getBytes(UTF_8).length <= MAX_KEY_BYTES,
                () -> "The key of " + method + " is longer than " + MAX_KEY_BYTES + " bytes");
        String record = "distlock:idempotent:" + URLEncoder.encode(name, UTF_8) + ":" + id;
        String fingerprint = Fingerprint.of(request.apply(call));
        Records.Entry entry = Futures.awaitHarmless(records.read(record));
        for (Duration wait : waitTime.isZero() ? List.of(Duration.ZERO) : List.of(Duration.ZERO, waitTime)) {
            if (entry.isCompleted()) {
                break;
            }
            LockOptions options = LockOptions.key("idempotent:" + Digests.of(List.of(record)))
                    .store("redis")
                    .waitTime(wait);
            Handle lock = locks.tryAcquire(locks.request(options, method)).orElse(null);
            if (lock != null) {
                Attempt attempt = new Attempt(records, record, fingerprint, ttl, lock, method);
                entry = attempt.claim();
                if (entry.state() == Records.State.NONE) {
                    return attempt.run(call, callersTransactions, result -> encode(result, fingerprint));
                }
            } else {
                // A running entry counts only while its lock is held; a crashed attempt leaves one behind.
                entry = Futures.awaitHarmless(records.read(record));
                checkSameRequest(entry, fingerprint);
            }
        }
        checkSameRequest(entry, fingerprint);
        return replay(entry);
    }

    private void checkSameRequest(Records.Entry entry, String fingerprint) {
        if (entry.state() != Records.State.NONE && !entry.fingerprint().equals(fingerprint)) {
            throw new RequestMismatchException("This key was already used for a different '" + name + "' request");
        }
    }

    private Records.Entry encode(@Nullable Object result, String fingerprint) {
        try {
            byte[] json = codec.write(result);
            Assert.isTrue(json.length <= MAX_RESULT_BYTES, () -> "it is longer than " + MAX_RESULT_BYTES + " bytes");
            return new Records.Entry(Records.State.DONE, fingerprint, json);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            log.error(
                    "The result of " + method + " cannot be stored. Repeats will not run, but will get no result.", e);
            return new Records.Entry(Records.State.DONE_WITHOUT_RESULT, fingerprint);
        }
    }

    private @Nullable Object replay(Records.Entry entry) {
        if (!entry.isCompleted()) {
            throw new RequestInProgressException("A '" + name + "' request with this key is still running");
        }
        if (entry.state() == Records.State.DONE_WITHOUT_RESULT) {
            throw new DistlockException(
                    "This '" + name + "' request has completed, but its result could not be stored");
        }
        try {
            return codec.read(entry.result());
        } catch (IOException | RuntimeException e) {
            throw new DistlockException(
                    "This '" + name + "' request has completed, but its stored result does not fit the return type of "
                            + method,
                    e);
        }
    }

    private static Function<Invocation, @Nullable Object> arguments(Method method) {
        int[] counted = IntStream.range(0, method.getParameterCount())
                .filter(i -> !Fingerprint.isFramework(method.getParameterTypes()[i]))
                .toArray();
        return call -> Arrays.stream(counted).mapToObj(i -> call.args()[i]).toList();
    }
}
