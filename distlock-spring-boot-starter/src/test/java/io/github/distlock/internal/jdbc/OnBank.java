package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.database.Canceller;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Two instances on one Redis and one database. Both are emptied before each test, and nothing may be left open after it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class OnBank {
    final RedisProcess redis;
    final SqlServer database;
    final boolean jpa;
    Branch one;
    Branch other;
    private final List<CompletableFuture<Boolean>> pauses = new CopyOnWriteArrayList<>();

    OnBank(RedisProcess redis, SqlServer database, boolean jpa) {
        this.redis = redis;
        this.database = database;
        this.jpa = jpa;
    }

    /** A call that is held up inside its commit, after its check. */
    record Paused<T>(CompletableFuture<T> call, CompletableFuture<Boolean> commits) {
        T commit() {
            commits.complete(true);
            return finish(call);
        }

        void fail() {
            commits.complete(false);
            assertThatThrownBy(() -> finish(call)).isInstanceOf(RuntimeException.class);
        }
    }

    @BeforeAll
    void openBranches() {
        database.jdbc()
                .execute("create table if not exists account (id bigint primary key, balance bigint, flushes bigint)");
        one = branch();
        other = branch();
    }

    @BeforeEach
    void empty() {
        forgetEverything();
        database.jdbc()
                .batchUpdate(
                        "delete from distlock_fence",
                        "delete from distlock_idempotency",
                        "delete from account",
                        "insert into account values (1, 0, 0)");
    }

    @AfterEach
    void nothingIsLeftOpen() {
        pauses.forEach(pause -> pause.complete(false));
        assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
        assertThat(TransactionSynchronizationManager.isSynchronizationActive()).isFalse();
        for (Branch branch : List.of(one, other)) {
            branch.app.awaitLockCalls();
            eventually(() -> assertThat(branch.pool.active()).isZero());
        }
    }

    @AfterAll
    void closeBranches() {
        one.close();
        other.close();
    }

    Branch branch(Object... parts) {
        return new Branch(redis, database, jpa, parts);
    }

    void forgetEverything() {
        redis.call("FLUSHALL");
    }

    void forgetWhenIdle() {
        awaitReleases(one.app, redis);
        awaitReleases(other.app, redis);
        forgetEverything();
    }

    /**
     * A call returns before its key's lock is released, and a repeat even before that is granted. With the record gone, the next
     * call would find the lock busy.
     */
    static void awaitReleases(App app, RedisProcess redis) {
        app.awaitLockCalls();
        eventually(() -> assertThat(redis.keys("lock:idempotent:*")).isEmpty());
    }

    /** Starts the call, holds it up in its next commit, and has Redis lose its locks meanwhile. */
    <T> Paused<T> pauseInCommit(Branch branch, Callable<T> call) {
        CompletableFuture<Boolean> reached = new CompletableFuture<>();
        CompletableFuture<Boolean> commits = new CompletableFuture<>();
        pauses.add(commits);
        branch.pool.beforeNextCommit(() -> {
            reached.complete(true);
            if (!finish(commits)) {
                throw new IllegalStateException("The commit failed");
            }
        });
        CompletableFuture<T> result = inThread(call);
        finish(CompletableFuture.anyOf(reached, result));
        forgetEverything();
        return new Paused<>(result, commits);
    }

    /** Lets the call's wait for a row run out. H2 and PostgreSQL count that time themselves. */
    <T> T outOfPatience(Branch branch, Callable<T> call) {
        CompletableFuture<T> result = inThread(call);
        if (!database.url().matches("jdbc:(h2|postgresql).*")) {
            database.awaitWaiting(1);
            branch.timers.fire(Canceller.ROW_WAIT);
        }
        return finish(result);
    }

    /** PostgreSQL aborts a transaction at any error. The others roll one back at a deadlock. */
    void endBehindSpringsBack() {
        JdbcTemplate own = new JdbcTemplate(one.pool);
        if (database.url().startsWith("jdbc:postgresql")) {
            assertThatThrownBy(() -> own.execute("select 1 / 0")).hasMessageContaining("division by zero");
        } else {
            own.execute("rollback");
        }
    }

    long balance() {
        return number("balance from account");
    }

    long number(String query) {
        return database.jdbc().queryForObject("select " + query, Long.class);
    }
}
