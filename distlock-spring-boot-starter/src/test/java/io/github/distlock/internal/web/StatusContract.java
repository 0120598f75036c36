package io.github.distlock.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

/** What both of Spring's web stacks answer. */
abstract class StatusContract extends OnRedis {

    /** @param retryAfter null if there is none */
    record Answer(int status, String retryAfter, String body) {}

    /** Starts an application with {@link Routes} and these beans, and gives what gets a path from it. */
    abstract Function<String, Answer> start(List<String> properties, Class<?>... beans);

    /** A handler of the stack's own kind, with no order of its own if the stack allows, that answers 418 to everything. */
    abstract Class<?> ownHandler();

    @RestController
    static class Routes {
        @GetMapping("/locked")
        @DistributedLock(key = "'secret'", waitTime = "0s")
        public void locked() {}

        @GetMapping("/pay")
        @Idempotent(name = "pay", key = "'user:' + #id")
        public void pay(@RequestParam(required = false) String id) {}

        @GetMapping("/part")
        @Idempotent(name = "pay", key = "#id.strip()")
        public void part(@RequestParam(required = false) String id) {}

        @GetMapping("/bug")
        @Idempotent(name = "pay", key = "#id.noSuchMethod()")
        public void bug(@RequestParam String id) {}

        @GetMapping("/throw/{kind}")
        public void fail(@PathVariable String kind) {
            RuntimeException outage = new StoreUnavailableException("secret", null);
            throw switch (kind) {
                case "outage" -> outage;
                case "running" -> new RequestInProgressException("secret");
                case "wrapped" -> new CompletionException(new LockBusyException("secret"));
                case "stale" -> new StaleSnapshotException("secret");
                case "lost" -> new LockLostException("lost", outage);
                case "unknown" -> new OutcomeUnknownException("unknown", outage);
                case "mismatch" -> new RequestMismatchException("different");
                case "subclass" -> new OwnBusy() {};
                default -> new ResponseStatusException(HttpStatus.GONE, null, new RequestInProgressException("own"));
            };
        }
    }

    @ResponseStatus(HttpStatus.LOCKED)
    static class OwnBusy extends LockBusyException {
        private static final long serialVersionUID = 1L;

        OwnBusy() {
            super("own");
        }
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler
        ResponseEntity<String> any(Exception e) {
            return ResponseEntity.status(429).body(e.getClass().getSimpleName());
        }
    }

    @BeforeEach
    void takeTheLock() {
        app("distlock.instance-name=secret").locks().acquire(LockOptions.key("secret"));
    }

    @Test
    void eachRefusalHasItsStatusAndTellsTheClientNoSecret(CapturedOutput log) {
        Function<String, Answer> web = start(List.of());
        Map.of(
                        "/locked",
                        409,
                        "/throw/running",
                        409,
                        "/throw/wrapped",
                        409,
                        "/throw/stale",
                        409,
                        "/throw/outage",
                        503,
                        "/pay",
                        400,
                        "/pay?id=",
                        400,
                        "/part",
                        400,
                        "/pay?id=" + "secret".repeat(200),
                        400)
                .forEach((path, status) -> {
                    Answer answer = web.apply(path);
                    assertThat(answer.status()).as(path).isEqualTo(status);
                    assertThat(answer.retryAfter()).as(path).isEqualTo(status == 400 ? null : "1");
                    assertThat(answer.body())
                            .contains(status == 400 ? "idempotency key" : "Try again")
                            .doesNotContain("secret");
                });
        assertThat(log).contains("it is held by the instance 'secret'");
        Map.of(
                        "/throw/lost",
                        500,
                        "/throw/unknown",
                        500,
                        "/bug?id=a",
                        500,
                        "/throw/mismatch",
                        422,
                        "/throw/own",
                        410,
                        "/throw/subclass",
                        423)
                .forEach((path, status) -> assertThat(web.apply(path))
                        .as(path)
                        .returns(status, Answer::status)
                        .returns(null, Answer::retryAfter));
    }

    @Test
    void theApplicationsExceptionHandlersWin() {
        Function<String, Answer> web = start(List.of(), CatchAll.class);
        assertThat(web.apply("/locked")).isEqualTo(new Answer(429, null, "LockBusyException"));
        assertThat(web.apply("/throw/running")).isEqualTo(new Answer(429, null, "RequestInProgressException"));
    }

    @Test
    void aHandlerBeanOfTheApplicationWins() {
        assertThat(start(List.of(), ownHandler()).apply("/locked")).isEqualTo(new Answer(418, null, ""));
    }

    @Test
    void itCanBeTurnedOff() {
        Function<String, Answer> web = start(List.of("distlock.web.enabled=off"));
        assertThat(web.apply("/locked").status()).isEqualTo(500);
        assertThat(web.apply("/throw/running")).returns(409, Answer::status).returns(null, Answer::retryAfter);
    }
}
