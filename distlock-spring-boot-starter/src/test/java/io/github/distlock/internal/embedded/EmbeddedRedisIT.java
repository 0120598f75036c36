package io.github.distlock.internal.embedded;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.untilInterrupted;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.testing.App;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Resp;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class EmbeddedRedisIT {
    @Test
    void theServerEndsWithAJvmThatIsKilled() throws IOException {
        int port = Processes.freePort();
        Process jvm = Processes.start(
                Processes.java(Embedded.class, List.of(String.valueOf(port))).redirectErrorStream(true));
        assertThat(jvm.inputReader(UTF_8).lines().anyMatch("running"::equals)).isTrue();
        List<ProcessHandle> children = jvm.children().toList();
        try {
            new Resp(port, "pw").close();
            Processes.kill(jvm);
            eventually(
                    () -> assertThatThrownBy(() -> new Resp(port, "pw").close()).isInstanceOf(ConnectException.class));
        } finally {
            children.forEach(ProcessHandle::destroyForcibly);
        }
    }

    @Test
    void aContextThatClosesLeavesNoProcess() {
        Set<ProcessHandle> before = ProcessHandle.current().children().collect(Collectors.toSet());
        new App("redis.mode=embedded").close();
        eventually(() -> assertThat(ProcessHandle.current().children()).allMatch(before::contains));
    }

    static final class Embedded {
        private Embedded() {}

        public static void main(String[] args) {
            try (App app = new App("redis.mode=embedded", "redis.password=pw", "redis.embedded.port=" + args[0])) {
                app.awaitIdle();
                System.out.println("running");
                untilInterrupted();
            }
        }
    }
}
