package io.github.distlock.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class RelayIT extends OnRedis {

    @Test
    void aClientThatRedialsAtOnceDoesNotPassAClosedRelay() throws IOException {
        for (int round = 0; round < 500; round++) {
            Relay relay = relay();
            assertThat(ping(relay)).isEqualTo("PONG");
            relay.close();
            assertThatIOException().as("round %d", round).isThrownBy(() -> ping(relay));
        }
    }

    private static Object ping(Relay relay) throws IOException {
        try (Resp client = new Resp(relay.port(), null)) {
            return client.call("PING");
        }
    }
}
