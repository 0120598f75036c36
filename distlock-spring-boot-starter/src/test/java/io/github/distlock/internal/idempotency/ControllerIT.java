package io.github.distlock.internal.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.multipart;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.result.Samples;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.util.UriComponentsBuilder;

/** Arguments as Spring MVC resolves them, and answers as it writes them. */
class ControllerIT extends OnRedis {
    private MockMvc mvc;

    @RestController
    static class Routes {
        @PostMapping("/entity")
        @Idempotent(name = "entity", key = "'k'")
        public Samples.Result<?> entity(
                HttpEntity<String> entity,
                @RequestHeader("Content-Type") MediaType type,
                TimeZone zone,
                ZoneId zoneId,
                Locale locale,
                HttpMethod method,
                HttpServletRequest request,
                UriComponentsBuilder uri) {
            return Samples.Result.ok(Map.of(
                    "id",
                    UUID.randomUUID(),
                    "price",
                    new Samples.Price(1999L),
                    "at",
                    OffsetDateTime.now(ZoneOffset.ofHours(8))));
        }

        @PostMapping("/upload")
        @Idempotent(name = "upload", key = "'k'")
        public ResponseEntity<?> upload(@RequestParam MultipartFile file) {
            return ResponseEntity.status(201)
                    .contentType(MediaType.APPLICATION_PDF)
                    .body(UUID.randomUUID().toString().getBytes(UTF_8));
        }
    }

    static class Writing {
        @Idempotent(name = "write", key = "'k'")
        public void write(HttpServletResponse response) {}
    }

    @BeforeEach
    void start() {
        mvc = MockMvcBuilders.standaloneSetup(app(Routes.class).get(Routes.class))
                .build();
    }

    @Test
    void anEntityCountsByItsBody() throws Exception {
        Function<String, RequestBuilder> request = body -> post("/entity")
                .contentType("text/plain")
                .header("X-Trace", UUID.randomUUID())
                .content(body);
        assertRepeats(request, 200, "\"cents\":19.99");
    }

    @Test
    void anUploadCountsByItsBytesAndBytesComeBackAsBytes() throws Exception {
        assertRepeats(content -> multipart("/upload").file("file", content.getBytes(UTF_8)), 201, "-");
    }

    @Test
    void aRouteThatWritesToTheResponseStopsStartUp() {
        assertThat(App.refusal(redis, Writing.class)).contains("Writing.write", "writes to its HttpServletResponse");
    }

    private void assertRepeats(Function<String, RequestBuilder> request, int status, String part) throws Exception {
        List<Object> first = answer(request.apply("a"));
        assertThat(first.get(0)).isEqualTo(status);
        assertThat((String) first.get(2)).contains(part);
        assertThat(answer(request.apply("a"))).isEqualTo(first);
        assertThat(answer(request.apply("b")).get(0)).isEqualTo(422);
    }

    private List<Object> answer(RequestBuilder request) throws Exception {
        MockHttpServletResponse response = mvc.perform(request).andReturn().getResponse();
        return Arrays.asList(response.getStatus(), response.getContentType(), response.getContentAsString());
    }
}
