package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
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
        StringBuilder shape = new StringBuilder();
        List<?> keys = calls.size() == 1 ? first.keys() : byPlace(calls, Call::keys, 'k', shape);
        List<?> args = calls.size() == 1 ? first.args() : byPlace(calls, Call::args, 'a', shape);
        List<Object> parameters = new ArrayList<>(4 + keys.size() + args.size());
        parameters.add(first.hasText() ? first.script().text() : first.script().sha());
        parameters.add(keys.size());
        parameters.addAll(keys);
        parameters.addAll(args);
        if (first.script().isBatched()) {
            parameters.addAll(calls.size() == 1 ? List.of("") : List.of(calls.size(), shape));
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
        return command.list().get(place) instanceof String status ? RedisErrors.of(status) : null;
    }

    List<?> values(int place) {
        Object reply = size == 1 ? command.list() : command.list().get(place);
        return reply instanceof List<?> values ? values : List.of(reply);
    }

    /** Lays the calls' values out as {@code batch.lua} reads them. Each value that Redis is spared saves it time. */
    private static List<Object> byPlace(
            List<Call> calls, Function<Call, List<?>> values, char letter, StringBuilder shape) {
        List<Object> all = new ArrayList<>();
        List<?> first = values.apply(calls.get(0));
        for (int place = 0; place < first.size(); place++) {
            int start = all.size();
            boolean agree = true;
            for (Call call : calls) {
                Object value = values.apply(call).get(place);
                agree &= value.equals(first.get(place));
                all.add(value);
            }
            if (agree) {
                all.subList(start + 1, all.size()).clear();
            }
            shape.append(agree ? letter : Character.toUpperCase(letter));
        }
        return all;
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
