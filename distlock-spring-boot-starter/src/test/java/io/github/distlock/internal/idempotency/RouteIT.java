package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.put;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.idempotency.endpoint.ReplayedBodies;
import io.github.distlock.internal.idempotency.result.Samples;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.method.annotation.AuthenticationPrincipalArgumentResolver;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.test.web.servlet.request.MockHttpServletRequestBuilder;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;

/** Who gets a route's stored answer, and what is stored of it. */
class RouteIT extends OnRedis {
    private static final String CARD = "4111111111111111";

    private App app;
    private MockMvc mvc;

    /** As many applications have it: no type of Spring's, and a session that slides. */
    record LoginUser(long id, UUID expiry) {}

    static class Masking extends ValueSerializer<Object> {
        @Override
        public void serialize(Object card, JsonGenerator json, SerializationContext context) {
            String number = card.toString();
            json.writeString("****" + number.substring(number.length() - 4));
        }
    }

    record Masked(@JsonSerialize(using = Masking.class) String number, UUID id) {}

    record MaskedLong(@JsonSerialize(using = Masking.class) long number, UUID id) {}

    static class Unwritten {
        public final UUID id = UUID.randomUUID();
        private String number;

        static Unwritten of(String number) {
            Unwritten card = new Unwritten();
            card.number = number;
            return card;
        }
    }

    static class Derived extends Unwritten {
        public String getEnding() {
            return super.number.substring(12);
        }

        static Derived card() {
            Derived card = new Derived();
            ((Unwritten) card).number = CARD;
            return card;
        }
    }

    @RestController
    static class Routes {
        @PostMapping("/orders")
        @Idempotent(name = "order", key = "#key")
        public UUID order(@RequestHeader("Idempotency-Key") String key) {
            return UUID.randomUUID();
        }

        @PostMapping("/explicit")
        @Idempotent(name = "explicit", key = "#key", fingerprint = "#key")
        public UUID explicit(@RequestHeader("Idempotency-Key") String key) {
            return UUID.randomUUID();
        }

        @PostMapping("/login")
        @Idempotent(name = "login", key = "'k'")
        public UUID login(@AuthenticationPrincipal LoginUser user) {
            return UUID.randomUUID();
        }

        @RequestMapping({"/raw", "/other"})
        @Idempotent(name = "raw", key = "'k'")
        public String raw(HttpServletRequest request) {
            return request.getParameter("item");
        }

        @PostMapping("/direct")
        @Idempotent(name = "direct", key = "'k'")
        public void direct() throws IOException {
            HttpServletResponse response =
                    ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getResponse();
            response.setStatus(201);
            response.getWriter().write("created");
        }

        @PostMapping("/masked")
        @Idempotent(name = "masked", key = "'k'")
        public Masked masked() {
            return new Masked(CARD, UUID.randomUUID());
        }

        @PostMapping("/long")
        @Idempotent(name = "long", key = "'k'")
        public MaskedLong maskedLong() {
            return new MaskedLong(Long.parseLong(CARD), UUID.randomUUID());
        }

        @PostMapping("/unwritten")
        @Idempotent(name = "unwritten", key = "'k'")
        public Samples.Result<?> unwritten() {
            return Samples.Result.ok(Unwritten.of(CARD));
        }

        @PostMapping("/derived")
        @ResponseStatus(HttpStatus.CREATED)
        @Idempotent(name = "derived", key = "'k'")
        public List<Derived> derived() {
            return List.of(Derived.card());
        }

        @PostMapping("/entity")
        @Idempotent(name = "entity", key = "'k'")
        public ResponseEntity<Derived> entity() {
            return ResponseEntity.accepted().header("Link", "a").body(Derived.card());
        }
    }

    static class Cards {
        @Idempotent(name = "card", key = "'k'")
        public Masked masked() {
            return new Masked(CARD, UUID.randomUUID());
        }

        @Idempotent(name = "passed on", key = "'k'")
        public UUID passedOn(LoginUser user) {
            return UUID.randomUUID();
        }
    }

    @ControllerAdvice
    static class Envelopes implements ResponseBodyAdvice<Object> {
        @Override
        public boolean supports(MethodParameter route, Class<? extends HttpMessageConverter<?>> converter) {
            return true;
        }

        @Override
        public Object beforeBodyWrite(
                Object body,
                MethodParameter route,
                MediaType type,
                Class<? extends HttpMessageConverter<?>> converter,
                ServerHttpRequest request,
                ServerHttpResponse response) {
            return Map.of("data", body);
        }
    }

    @BeforeEach
    void start() {
        app = app(Database.class, Routes.class, Cards.class);
        mvc = mvc(app.get(ReplayedBodies.class));
    }

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/orders", "/explicit"})
    void oneUserNeverGetsAnothersResult(String path) throws Exception {
        MockHttpServletRequestBuilder request = post(path).header("Idempotency-Key", "k");
        logIn("ann");
        String order = answer(request).getContentAsString();

        for (int round = 0; round < 2; round++) {
            logIn("bob");
            assertThat(answer(request).getStatus()).isEqualTo(422);
            logOut();
            assertThat(answer(request).getStatus()).isEqualTo(422);
            logIn("ann");
            assertThat(answer(request).getContentAsString()).isEqualTo(order);
            forgetWhenIdle(app);
        }
    }

    @Test
    void theContainersUserCountsWithoutSpringSecurity() throws Exception {
        Function<String, RequestBuilder> as =
                user -> post("/orders").header("Idempotency-Key", "k").principal(() -> user);

        assertThat(answer(as.apply("ann")).getStatus()).isEqualTo(200);
        assertThat(answer(as.apply("bob")).getStatus()).isEqualTo(422);
        assertThat(answer(as.apply("ann")).getStatus()).isEqualTo(200);
    }

    @Test
    void aPrincipalThatIsNamedByItsUsersTextCountsByThatUsersName() throws Exception {
        record Session(String username, UUID token) {}
        // As Apache Shiro wraps the application's own object.
        record Wrapped(Object user) implements Principal {
            @Override
            public String getName() {
                return user.toString();
            }
        }
        Function<String, RequestBuilder> as = user -> post("/orders")
                .header("Idempotency-Key", "k")
                .principal(new Wrapped(new Session(user, UUID.randomUUID())));

        assertThat(answer(as.apply("ann")).getStatus()).isEqualTo(200);
        assertThat(answer(as.apply("bob")).getStatus()).isEqualTo(422);
        assertThat(answer(as.apply("ann")).getHeader("Idempotent-Replayed")).isEqualTo("true");
    }

    @Test
    void theTemplatesUserCountsWithNoFingerprint() {
        IdempotencyOptions once = IdempotencyOptions.of("order", "k");
        Supplier<UUID> order = () -> app.get(IdempotencyTemplate.class).execute(once, UUID.class, UUID::randomUUID);
        logIn("ann");
        assertThat(order.get()).isEqualTo(order.get());

        logIn("bob");
        assertThatThrownBy(order::get).isInstanceOf(RequestMismatchException.class);
    }

    @Test
    void aPrincipalCountsByItsNameAlone() throws Exception {
        Cards cards = app.get(Cards.class);
        UUID passed = cards.passedOn(logIn(new LoginUser(1, UUID.randomUUID())));
        String first = answer(post("/login")).getContentAsString();

        assertThat(cards.passedOn(logIn(new LoginUser(1, UUID.randomUUID())))).isEqualTo(passed);
        assertThat(answer(post("/login")).getContentAsString()).isEqualTo(first);
        logIn(new LoginUser(2, UUID.randomUUID()));
        assertThat(answer(post("/login")).getStatus()).isEqualTo(422);
    }

    @Test
    void aServletRequestCountsByItsMethodPathAndParameters() throws Exception {
        assertThat(answer(post("/raw?item=tea&n=1")).getContentAsString()).isEqualTo("tea");

        assertThat(answer(post("/raw?n=1&item=tea").header("X-Trace", "2")).getContentAsString())
                .isEqualTo("tea");
        for (RequestBuilder other :
                List.of(post("/raw?item=rice&n=1"), post("/other?item=tea&n=1"), put("/raw?item=tea&n=1"))) {
            assertThat(answer(other).getStatus()).isEqualTo(422);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "masked, 200, ****1111",
        "long, 200, ****1111",
        "unwritten, 200, id",
        "derived, 201, 1111",
        "entity, 202, 1111"
    })
    void aRepeatGetsTheSameBodyAndHiddenTextIsNotStored(String route, int status, String part) throws Exception {
        MockHttpServletResponse first = answer(post("/" + route));
        assertThat(first.getContentAsString()).contains(part);
        assertThat(first.getHeader("Idempotent-Replayed")).isNull();

        for (int round = 0; round < 3; round++) {
            assertNotStored(route);
            if (round == 1) {
                forgetWhenIdle(app);
            }
            MockHttpServletResponse repeat = answer(post("/" + route));
            assertThat(repeat.getStatus()).isEqualTo(status);
            assertThat(repeat.getContentType()).isEqualTo(first.getContentType());
            assertThat(repeat.getContentAsString()).isEqualTo(first.getContentAsString());
            assertThat(repeat.getHeader("Link")).isEqualTo(first.getHeader("Link"));
            assertThat(repeat.getHeader("Idempotent-Replayed")).isEqualTo("true");
        }
    }

    @Test
    void aRouteThatFindsTheResponseByItselfIsNotRepeatedAsAnEmptySuccess() throws Exception {
        assertThat(answer(post("/direct")).getStatus()).isEqualTo(201);

        assertThatThrownBy(() -> answer(post("/direct"))).hasCauseInstanceOf(ResultUnavailableException.class);
    }

    @Test
    void adviceThatWrapsBodiesGetsAValueOrTheRepeatIsRefused() throws Exception {
        mvc = mvc(new Envelopes(), app.get(ReplayedBodies.class));

        assertThat(answer(post("/masked")).getContentAsString())
                .contains("data")
                .isEqualTo(answer(post("/masked")).getContentAsString());
        answer(post("/derived"));
        assertThatThrownBy(() -> answer(post("/derived"))).hasCauseInstanceOf(ResultUnavailableException.class);
    }

    @Test
    void elsewhereARepeatThatNeedsHiddenTextThrows(CapturedOutput log) {
        Cards cards = app.get(Cards.class);
        assertThat(cards.masked().number()).isEqualTo(CARD);

        assertThatThrownBy(cards::masked).isInstanceOf(ResultUnavailableException.class);
        assertNotStored("card");
        assertThat(log).contains("Masked.number", "store-hidden-fields").doesNotContain(CARD);

        app.get(Routes.class).masked();
        assertThatThrownBy(() -> app.get(IdempotencyTemplate.class)
                        .execute(IdempotencyOptions.of("masked", "k"), Masked.class, () -> null))
                .hasMessageContaining("its hidden text was not stored");
    }

    @Test
    void aSettingHasHiddenTextStored() {
        Cards cards = app("distlock.idempotency.store-hidden-fields=true", Cards.class)
                .get(Cards.class);

        assertThat(cards.masked()).isEqualTo(cards.masked());
    }

    private void assertNotStored(String name) {
        List<Object> stored = new ArrayList<>();
        for (String form : List.of("result", "fields")) {
            stored.add(redis.call("HGET", "distlock:idempotent:" + name + ":k", form));
            stored.add(app.get(Database.Counter.class)
                    .jdbc()
                    .queryForObject(
                            "select utf8tostring(" + form + ") from distlock_idempotency where name like ?",
                            String.class,
                            "%:" + name + ":k"));
        }
        assertThat(stored.toString()).doesNotContain(CARD);
    }

    private MockMvc mvc(Object... advice) {
        return MockMvcBuilders.standaloneSetup(app.get(Routes.class))
                .setControllerAdvice(advice)
                .setCustomArgumentResolvers(new AuthenticationPrincipalArgumentResolver())
                .build();
    }

    private MockHttpServletResponse answer(RequestBuilder request) throws Exception {
        return mvc.perform(request).andReturn().getResponse();
    }

    private static <T> T logIn(T principal) {
        SecurityContextHolder.getContext()
                .setAuthentication(UsernamePasswordAuthenticationToken.authenticated(principal, null, List.of()));
        return principal;
    }
}
