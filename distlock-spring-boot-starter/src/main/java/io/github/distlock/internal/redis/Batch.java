package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a script: for a lone call, or for several calls of a {@link Script#batched} one. Starting a script costs Redis
 * more than most of ours do, so calls that leave together share a start.
 */
final class Batch {

    private static final int MAX_CALLS = 32;

    private final Command command;
    private final int size;

    private Batch(List<Call> calls) {
        Call first = calls.get(0);
        List<Object> parameters = new ArrayList<>(
                3 + calls.size() * (first.keys().size() + first.args().size()));
        parameters.add(first.hasText() ? first.script().text() : first.script().sha());
        parameters.add(calls.size() * first.keys().size());
        calls.forEach(call -> parameters.addAll(call.keys()));
        calls.forEach(call -> parameters.addAll(call.args()));
        if (first.script().isBatched()) {
            parameters.add(calls.size());
        }
        parameters.replaceAll(
                value -> value instanceof byte[] ? value : value.toString().getBytes(UTF_8));
        this.command = new Command(first.hasText() ? "EVAL" : "EVALSHA", parameters.toArray());
        this.size = calls.size();
        command.setAsking(first.isAsking());
        for (int place = 0; place < size; place++) {
            calls.get(place).board(this, place);
        }
    }

    /** The commands for the calls' next try. A call moves up to the batch of an earlier one that it can share. */
    static List<Command> commandsFor(List<Call> calls) {
        List<List<Call>> batches = new ArrayList<>();
        List<List<Call>> open = new ArrayList<>();
        for (Call call : calls) {
            List<Call> batch = call.canShare() ? withRoomFor(call, open) : null;
            if (batch == null) {
                batch = new ArrayList<>();
                batches.add(batch);
                if (call.canShare()) {
                    open.add(batch);
                }
            }
            batch.add(call);
        }
        List<Command> commands = new ArrayList<>(batches.size() + 4);
        batches.forEach(batch -> commands.add(new Batch(batch).command));
        return commands;
    }

    /** Whether the server has refused several calls as one. It may have had a reason for only some of them. */
    boolean wasRefusedAsAWhole() {
        return size > 1 && command.error() != null;
    }

    /** The server's error, if that was its answer to the call in this place. */
    @Nullable
    Throwable error(int place) {
        if (size == 1 || command.error() != null) {
            return command.error();
        }
        return command.list().get(place) instanceof byte[] text ? RedisErrors.of(new String(text, UTF_8)) : null;
    }

    List<?> values(int place) {
        return size == 1 ? command.list() : (List<?>) command.list().get(place);
    }

    private static @Nullable List<Call> withRoomFor(Call call, List<List<Call>> open) {
        for (List<Call> batch : open) {
            Call first = batch.get(0);
            if (batch.size() < MAX_CALLS
                    && first.slot() == call.slot()
                    && first.script().hasTheTextOf(call.script())
                    && first.hasText() == call.hasText()
                    && first.keys().size() == call.keys().size()
                    && first.args().size() == call.args().size()) {
                return batch;
            }
        }
        return null;
    }
}
