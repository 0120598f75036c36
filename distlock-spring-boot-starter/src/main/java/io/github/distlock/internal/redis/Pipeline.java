package io.github.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.redisson.CommandConnection;
import io.github.distlock.internal.redisson.RedisErrors;
import io.github.distlock.internal.redisson.ScriptCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** Calls that travel in one write. Each keeps its own reply or error. */
final class Pipeline {

    /** Errors by which Redis says that it did not run the script, or that the script could write nothing. */
    private static final Pattern NOT_RUN = Pattern.compile(
            "^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN) |READONLY You can't write|NOREPLICAS Not enough");

    private final List<Call> calls;
    private final long sentAt;
    private final List<ScriptCommand> commands;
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
    CompletableFuture<Void> send(CommandConnection connection, ReplicaWait replicaWait) {
        calls.forEach(call -> commands.add(call.command()));
        return connection.send(commands).thenCompose(answered -> awaitReplicas(connection, replicaWait));
    }

    private CompletableFuture<Void> awaitReplicas(CommandConnection connection, ReplicaWait replicaWait) {
        long needed = 0;
        long deadline = 0;
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            ScriptCommand command = commands.get(i);
            if (call.isReplicated() && command.error() == null) {
                long demand = replicaWait.needed(command.reply());
                needed = Math.max(needed, demand);
                deadline = demand > 0 ? Math.max(deadline, call.deadline()) : deadline;
            }
        }
        return needed == 0
                ? completedFuture(null)
                : replicaWait.await(connection, needed, deadline).thenAccept(count -> acknowledged = count);
    }

    void answer(BiConsumer<Call, Throwable> handBack) {
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            ScriptCommand command = commands.get(i);
            Throwable error = command.error();
            if (error == null) {
                succeeded(call, command.reply(), handBack);
            } else if (RedisErrors.isRedirect(error)
                    || RedisErrors.isNoScript(error)
                    || NOT_RUN.matcher(RedisErrors.text(error)).find()) {
                handBack.accept(call, error);
            } else {
                call.refuse(error);
            }
        }
    }

    /** A replicated script's reply starts with the number of replicas that must have its write. */
    private void succeeded(Call call, List<?> reply, BiConsumer<Call, Throwable> handBack) {
        if (!call.isReplicated()) {
            call.answer(reply);
        } else if ((Long) reply.get(0) <= acknowledged) {
            call.answer(reply.subList(1, reply.size()));
        } else {
            call.markMayHaveRun();
            handBack.accept(call, ReplicaWait.shortfall(acknowledged, (Long) reply.get(0)));
        }
    }
}
