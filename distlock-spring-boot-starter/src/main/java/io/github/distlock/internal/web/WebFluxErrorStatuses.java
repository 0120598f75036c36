package io.github.distlock.internal.web;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.server.handler.ResponseStatusExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Comes after all the application's handlers that WebFlux would reach. Boot's own handler ends every error, so where that is in
 * use this one goes just before it, and leaves the body to it.
 */
public final class WebFluxErrorStatuses implements WebExceptionHandler, Ordered {
    private static final String BOOTS_HANDLER = "errorWebExceptionHandler";

    /** Ours is registered before Boot's, and so comes first at the same order. */
    private static final int BOOTS_ORDER = -1;

    private final ObjectProvider<WebExceptionHandler> handlers;
    private final boolean bootRenders;

    public WebFluxErrorStatuses(BeanFactory beans) {
        this.handlers = beans.getBeanProvider(WebExceptionHandler.class);
        this.bootRenders = beans.containsBean(BOOTS_HANDLER) && isBoots(beans.getBean(BOOTS_HANDLER));
    }

    @Override
    public int getOrder() {
        return bootRenders ? BOOTS_ORDER : LOWEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        Mono<Void> outcome = Mono.error(failure);
        if (ErrorStatus.of(failure).isEmpty()) {
            return outcome;
        }
        // Those with the same order that were registered later, as another starter's may be.
        for (WebExceptionHandler later : handlers.orderedStream()
                .dropWhile(handler -> handler != this)
                .skip(1)
                .takeWhile(handler -> !isBoots(handler))
                .toList()) {
            outcome = outcome.onErrorResume(unhandled -> later.handle(exchange, unhandled));
        }
        return outcome.onErrorResume(unhandled -> answer(exchange, unhandled));
    }

    private static boolean isBoots(Object handler) {
        return handler.getClass().getName().startsWith("org.springframework.boot.");
    }

    private Mono<Void> answer(ServerWebExchange exchange, Throwable failure) {
        ErrorStatus status = ErrorStatus.of(failure).orElse(null);
        if (status == null || exchange.getResponse().isCommitted()) {
            return Mono.error(failure);
        }
        ResponseStatusException shown =
                status.report(failure, exchange.getResponse().getHeaders()::set);
        return bootRenders ? Mono.error(shown) : new ResponseStatusExceptionHandler().handle(exchange, shown);
    }
}
