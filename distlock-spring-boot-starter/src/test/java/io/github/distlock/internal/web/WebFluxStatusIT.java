package io.github.distlock.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import io.github.distlock.lock.LockBusyException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.web.context.reactive.AnnotationConfigReactiveWebApplicationContext;
import org.springframework.boot.webflux.autoconfigure.WebFluxAutoConfiguration;
import org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration;
import org.springframework.boot.webflux.error.ErrorWebExceptionHandler;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.http.server.reactive.MockServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Mono;

/** With Boot's own handler, which is set to show all that it can. */
class WebFluxStatusIT extends StatusContract {

    @ImportAutoConfiguration({
        ErrorWebFluxAutoConfiguration.class,
        WebFluxAutoConfiguration.class,
        DistlockAutoConfiguration.class,
        AopAutoConfiguration.class
    })
    static class WebFlux {}

    static class Teapot implements WebExceptionHandler {
        @Override
        public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
            if (!(failure instanceof LockBusyException)) {
                return Mono.error(failure);
            }
            exchange.getResponse().setRawStatusCode(418);
            return exchange.getResponse().setComplete();
        }
    }

    /** Boot's handler has this order too, and no later one is reached. */
    @Order(-1)
    static class JustBeforeBoots extends Teapot {}

    static class InPlaceOfBoots extends Teapot implements ErrorWebExceptionHandler {}

    @AutoConfiguration(after = DistlockAutoConfiguration.class, before = ErrorWebFluxAutoConfiguration.class)
    static class Starter {
        @Bean
        InPlaceOfBoots handler() {
            return new InPlaceOfBoots();
        }
    }

    @ImportAutoConfiguration(Starter.class)
    static class WithStarter {}

    @Test
    void aHandlerOfAnotherStarterWins() {
        assertThat(start(List.of(), WithStarter.class).apply("/locked").status())
                .isEqualTo(418);
    }

    @Override
    Class<?> ownHandler() {
        return JustBeforeBoots.class;
    }

    @Test
    void aHandlerInPlaceOfBootsWinsWithNoOrderAndLeavesTheRestToUs() {
        Function<String, Answer> web = start(List.of(), InPlaceOfBoots.class);
        assertThat(web.apply("/locked")).isEqualTo(new Answer(418, null, ""));
        assertThat(web.apply("/throw/outage")).isEqualTo(new Answer(503, "1", ""));
    }

    @Override
    Function<String, Answer> start(List<String> properties, Class<?>... beans) {
        AnnotationConfigReactiveWebApplicationContext context =
                closing(new AnnotationConfigReactiveWebApplicationContext());
        TestPropertyValues.of(properties)
                .and(
                        "redis.address=" + redis.address(),
                        "spring.web.error.include-message=always",
                        "spring.web.error.include-stacktrace=always")
                .applyTo(context);
        context.register(WebFlux.class, Routes.class);
        Stream.of(beans).forEach(context::register);
        context.refresh();
        HttpHandler handler = WebHttpHandlerBuilder.applicationContext(context).build();
        return path -> {
            MockServerHttpResponse response = new MockServerHttpResponse();
            handler.handle(MockServerHttpRequest.get(path).build(), response).block();
            return new Answer(
                    response.getStatusCode().value(),
                    response.getHeaders().getFirst("Retry-After"),
                    response.getBodyAsString().block());
        };
    }
}
