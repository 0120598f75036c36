package io.github.distlock.internal.ledger.mirror;

import io.github.distlock.internal.ledger.model.Guard;
import io.github.distlock.internal.ledger.model.Run;
import io.github.distlock.internal.redis.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How far a mirror has followed the ledger.
 *
 * @param copy changes when the mirror is lost and begun again
 * @param doubts how often it has been found to need catching up
 * @param busy whether another follower is rebuilding it
 * @param caughtUp whether it has reached the numbers that this call named
 * @param numbers that of each guard
 */
public record Position(String copy, long doubts, boolean busy, boolean caughtUp, List<Long> numbers) {
    static Position of(Reply reply) {
        return new Position(
                reply.text(0),
                reply.number(1),
                reply.number(2) == 1,
                reply.number(3) == 1,
                IntStream.range(4, reply.size()).mapToObj(reply::number).toList());
    }

    /** The number of changes that it has had. */
    public long applied() {
        return numbers.stream().mapToLong(Long::longValue).sum();
    }

    public boolean isAheadOf(List<Guard> guards) {
        return IntStream.range(0, guards.size())
                .anyMatch(guard -> numbers.get(guard) > guards.get(guard).seq());
    }

    /** What it lacks next, with no entries yet. There are at most so many changes in them. */
    public List<Run> nextRuns(List<Guard> guards, long most) {
        List<Run> runs = new ArrayList<>();
        long room = most;
        for (int guard = 0; guard < guards.size(); guard++) {
            long after = numbers.get(guard);
            long until = Math.min(guards.get(guard).seq(), after + room);
            if (until > after) {
                runs.add(new Run(guard, after, until, List.of()));
                room -= until - after;
            }
        }
        return runs;
    }
}
