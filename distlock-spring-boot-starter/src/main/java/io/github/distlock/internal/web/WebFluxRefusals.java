package io.github.distlock.internal.web;

import org.springframework.beans.factory.BeanFactory;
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
public final class WebFluxRefusals implements WebExceptionHandler, Ordered {

    private static final String BOOTS_HANDLER = "errorWebExceptionHandler";

    /** Among the handlers with this order, the application's are registered first, then ours, and then Boot's. */
    private static final int BOOTS_ORDER = -1;

    private final boolean bootRenders;

    public WebFluxRefusals(BeanFactory beans) {
        this.bootRenders = beans.containsBean(BOOTS_HANDLER)
                && beans.getBean(BOOTS_HANDLER).getClass().getName().startsWith("org.springframework.boot.");
    }

    @Override
    public int getOrder() {
        return bootRenders ? BOOTS_ORDER : LOWEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
        Refusal refusal = Refusal.of(failure).orElse(null);
        if (refusal == null || exchange.getResponse().isCommitted()) {
            return Mono.error(failure);
        }
        ResponseStatusException shown =
                refusal.report(failure, exchange.getResponse().getHeaders()::set);
        return bootRenders ? Mono.error(shown) : new ResponseStatusExceptionHandler().handle(exchange, shown);
    }
}
