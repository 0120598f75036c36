package io.github.distlock.internal.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.CommandsData;
import org.redisson.client.protocol.RedisCommands;

/** Calls that travel in one write. Each keeps its own reply or error. */
final class Pipeline {

    /** Errors by which Redis says that it did not run the script, or that the script could write nothing. */
    private static final Pattern NOT_RUN = Pattern.compile(
            "^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN) |READONLY You can't write|NOREPLICAS Not enough");

    private final List<Call> calls;
    private final long sentAt;
    private final List<CommandData<List<Object>, Object>> commands;
    private long acknowledged;

    Pipeline(List<Call> calls, long sentAt) {
        this.calls = calls;
        this.sentAt = sentAt;
        this.commands = new ArrayList<>(calls.size());
    }

    List<Call> calls() {
        return calls;
    }

    long sentAt() {
        return sentAt;
    }

    /** Completes when every call has its reply and the replicas have had their time; fails if the connection does. */
    CompletableFuture<Void> send(RedisConnection connection, ReplicaWait replicaWait) {
        List<CommandData<?, ?>> wire = new ArrayList<>(calls.size());
        for (Call call : calls) {
            if (call.asking) {
                wire.add(connection.create(StringCodec.INSTANCE, RedisCommands.ASKING));
            }
            CommandData<List<Object>, Object> command = call.command();
            commands.add(command);
            wire.add(command);
        }
        CompletableFuture<Void> replies = new CompletableFuture<>();
        CompletableFuture<Void> landed = new CompletableFuture<>();
        // Redisson fails the whole pipeline for one command's error, so it is the commands that tell what happened.
        replies.whenComplete((done, failure) -> {
            if (failure != null && !commands.stream().allMatch(CommandData::isExecuted)) {
                landed.completeExceptionally(failure);
            } else {
                awaitReplicas(connection, replicaWait, landed);
            }
        });
        connection.send(new CommandsData(replies, wire, false, false)).addListener(write -> {
            if (!write.isSuccess()) {
                landed.completeExceptionally(write.cause());
            }
        });
        return landed;
    }

    private void awaitReplicas(RedisConnection connection, ReplicaWait replicaWait, CompletableFuture<Void> landed) {
        long needed = 0;
        long deadline = 0;
        for (int i = 0; i < calls.size(); i++) {
            if (calls.get(i).script.replicated() && commands.get(i).isSuccess()) {
                long demand = replicaWait.needed(reply(i));
                needed = Math.max(needed, demand);
                deadline = demand > 0 ? Math.max(deadline, calls.get(i).deadline) : deadline;
            }
        }
        if (needed == 0) {
            landed.complete(null);
            return;
        }
        replicaWait.await(connection, needed, deadline).thenAccept(count -> {
            acknowledged = count;
            landed.complete(null);
        });
    }

    void answer(BiConsumer<Call, Throwable> handBack) {
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            Throwable error = commands.get(i).cause();
            if (error != null) {
                refused(call, error, handBack);
            } else if (!call.script.replicated()) {
                call.result.complete(new Reply(reply(i)));
            } else if ((Long) reply(i).get(0) <= acknowledged) {
                call.result.complete(new Reply(reply(i).subList(1, reply(i).size())));
            } else {
                call.mayHaveRun = true;
                handBack.accept(call, ReplicaWait.shortfall(acknowledged, (Long) reply(i).get(0)));
            }
        }
    }

    private List<?> reply(int index) {
        return (List<?>) commands.get(index).getPromise().join();
    }

    private static void refused(Call call, Throwable error, BiConsumer<Call, Throwable> handBack) {
        String text = Call.errorText(error);
        if (error instanceof RedisRedirectException
                || error instanceof RedisNoScriptException
                || NOT_RUN.matcher(text).find()) {
            handBack.accept(call, error);
        } else if (call.mayHaveRun) {
            call.lastFailure = error;
            call.giveUp(false);
        } else {
            call.result.completeExceptionally(new ServerErrorException(call.script, text));
        }
    }
}
