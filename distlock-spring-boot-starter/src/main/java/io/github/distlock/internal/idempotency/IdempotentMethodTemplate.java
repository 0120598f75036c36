package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.lock.LockOptions;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Idempotent}: it runs the method under the key's lock, unless the key's record has the answer. */
public final class IdempotentMethodTemplate implements MethodTemplate<Idempotent, IdempotentSpec> {

    private final Records records;
    private final LockEngine engine;
    private final BlockingLocks locks;
    private final Transactions transactions;
    private final Supplier<Json> json;
    private final Scheduler scheduler;

    public IdempotentMethodTemplate(
            Records records,
            LockEngine engine,
            BlockingLocks locks,
            Transactions transactions,
            Supplier<Json> json,
            Scheduler scheduler) {
        this.records = records;
        this.engine = engine;
        this.locks = locks;
        this.transactions = transactions;
        this.json = json;
        this.scheduler = scheduler;
    }

    @Override
    public IdempotentSpec describe(AnnotatedMethod method, Idempotent annotation) {
        return IdempotentSpec.read(method, annotation, json, transactions.takesPart(method));
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {
        String record = spec.recordOf(call);
        String fingerprint = spec.fingerprintOf(call);
        Answers answers = spec.answers();
        Records.Entry entry = Futures.awaitHarmless(records.read(record));
        for (Duration wait :
                spec.waitTime().isZero() ? List.of(Duration.ZERO) : List.of(Duration.ZERO, spec.waitTime())) {
            if (entry.isCompleted()) {
                break;
            }
            LockOptions options = LockOptions.key("idempotent:" + Digests.of(List.of(record)))
                    .store("redis")
                    .waitTime(wait);
            DefaultLockHandle lock =
                    locks.tryAcquire(engine.request(options, spec.method())).orElse(null);
            if (lock != null) {
                Attempt attempt = new Attempt(records, scheduler, spec, record, fingerprint, lock);
                entry = attempt.claim();
                if (entry.state() == Records.State.NONE) {
                    return attempt.run(
                            call,
                            spec.takesPart() ? transactions : Transactions.NONE,
                            result -> answers.encode(result, fingerprint));
                }
            } else {
                // A running entry counts only while its lock is held; a crashed attempt leaves one behind.
                entry = Futures.awaitHarmless(records.read(record));
                answers.checkSameRequest(entry, fingerprint);
            }
        }
        answers.checkSameRequest(entry, fingerprint);
        return answers.replay(entry);
    }
}
