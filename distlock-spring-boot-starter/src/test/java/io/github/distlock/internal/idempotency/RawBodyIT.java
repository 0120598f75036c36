package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.web.bind.annotation.RequestBody;

/** A request that only the method can read is in no fingerprint, so another one with its key would get the first one's answer. */
class RawBodyIT extends OnRedis {
    static class TakesAStream {
        @Idempotent(name = "raw", key = "'k'")
        public void take(InputStream body) {}
    }

    static class TakesAReader {
        @Idempotent(name = "raw", key = "'k'")
        public void take(BufferedReader body) {}
    }

    static class ReadsItself {
        @Idempotent(name = "raw", key = "'k'")
        public int take(HttpServletRequest request) throws IOException {
            return request.getInputStream().read();
        }
    }

    static class Base {
        String body(HttpServletRequest request) throws IOException {
            return firstLine(request);
        }
    }

    static class ReadsThroughHelpers extends Base {
        @Idempotent(name = "raw", key = "'k'")
        public String take(HttpServletRequest request) throws IOException {
            return body(request);
        }
    }

    static class Sound extends Base {
        @Idempotent(name = "explicit", key = "#id", fingerprint = "#id")
        public String explicit(String id, HttpServletRequest request, InputStream more) throws IOException {
            return body(request);
        }

        @Idempotent(name = "bound", key = "'k'")
        public String bound(@RequestBody String body, HttpServletRequest cached) throws IOException {
            return body(cached);
        }

        @Idempotent(name = "upload", key = "'k'")
        public int upload(HttpServletRequest request) throws IOException, ServletException {
            return request.getPart("file").getInputStream().read();
        }

        @Idempotent(name = "header", key = "'k'")
        public String header(HttpServletRequest request) {
            return hop(request, 2);
        }

        private String hop(HttpServletRequest request, int left) {
            return left == 0 ? request.getHeader("From") : hop(request, left - 1);
        }
    }

    static String firstLine(ServletRequest request) throws IOException {
        return request.getReader().readLine();
    }

    @ParameterizedTest
    @ValueSource(classes = {TakesAStream.class, TakesAReader.class, ReadsItself.class, ReadsThroughHelpers.class})
    void itStopsStartUp(Class<?> bean) {
        assertThat(App.refusal(redis, bean)).contains(bean.getSimpleName() + ".take", "reads a stream", "fingerprint");
    }

    @Test
    void aMethodThatHasAFingerprintOrLeavesTheBodyAloneWorks() throws IOException {
        Sound sound = app(Sound.class).get(Sound.class);
        MockHttpServletRequest request = new MockHttpServletRequest();
        request.addHeader("From", "ann");
        request.setContent(new byte[] {'{', '}'});

        assertThat(sound.header(request)).isEqualTo("ann");
        assertThat(sound.explicit("a", request, null)).isEqualTo("{}");
    }
}
