package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.stock.Claim.Outcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Runs the deductions of a cart side by side. One that must gather its units blocks, so all but the first get a thread. */
final class JointDeductions {
    /** Beyond so many threads, callers gather for one line after another. */
    private final Semaphore threads = new Semaphore(128);

    private final Scheduler scheduler;

    JointDeductions(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** The first refusal in the cart's order. The deductions behind it are not waited for. */
    Optional<Refusal> run(Map<Line, Deduction> deductions) {
        Map<Line, Supplier<Outcome>> outcomes = new LinkedHashMap<>();
        boolean gathering = false;
        List<Supplier<Optional<Outcome>>> answers =
                deductions.values().stream().map(Deduction::begin).toList();
        for (Map.Entry<Line, Deduction> line : deductions.entrySet()) {
            Optional<Outcome> answer = unlessGone(answers.get(outcomes.size()), Optional.of(Outcome.GONE));
            Supplier<Outcome> gather = () -> unlessGone(line.getValue()::gather, Outcome.GONE);
            outcomes.put(line.getKey(), answer.isPresent() ? answer::orElseThrow : gathering ? aside(gather) : gather);
            gathering |= answer.isEmpty();
            if (answer.flatMap(JointDeductions::reason).isPresent()) {
                break;
            }
        }
        for (Map.Entry<Line, Supplier<Outcome>> line : outcomes.entrySet()) {
            Optional<Refusal.Reason> reason = reason(line.getValue().get());
            if (reason.isPresent()) {
                return Optional.of(new Refusal(line.getKey(), reason.get()));
            }
        }
        return Optional.empty();
    }

    private Supplier<Outcome> aside(Supplier<Outcome> gather) {
        if (!threads.tryAcquire()) {
            return gather;
        }
        CompletableFuture<Outcome> outcome = CompletableFuture.supplyAsync(gather, scheduler::offload);
        outcome.whenComplete((done, failure) -> threads.release());
        return () -> Futures.await(outcome);
    }

    private static <T> T unlessGone(Supplier<T> step, T gone) {
        try {
            return step.get();
        } catch (SegmentGoneException e) {
            return gone;
        }
    }

    private static Optional<Refusal.Reason> reason(Outcome outcome) {
        return switch (outcome) {
            case DEDUCTED, ALREADY_DEDUCTED -> Optional.empty();
            case SOLD_OUT -> Optional.of(Refusal.Reason.SOLD_OUT);
            case LIMIT_REACHED -> Optional.of(Refusal.Reason.LIMIT_REACHED);
            case GONE -> Optional.of(Refusal.Reason.GONE);
            case CANCELLED, OTHER_QUANTITY -> Optional.of(Refusal.Reason.LOWERED);
        };
    }
}
