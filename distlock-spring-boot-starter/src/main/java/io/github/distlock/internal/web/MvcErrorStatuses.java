package io.github.distlock.internal.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.annotation.ResponseStatusExceptionResolver;

/** Spring MVC's last resolver. It has no order, and lets the others with none go first wherever they were registered. */
public record MvcErrorStatuses(BeanFactory beans) implements HandlerExceptionResolver, WebMvcConfigurer {
    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        return ErrorStatus.of(failure)
                .map(status -> beans.getBeanProvider(HandlerExceptionResolver.class)
                        .orderedStream()
                        .dropWhile(resolver -> resolver != this)
                        .skip(1)
                        .map(later -> later.resolveException(request, response, handler, failure))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElseGet(() -> answer(status, failure, request, response)))
                .orElse(null);
    }

    /** A request in progress has a {@code @ResponseStatus}, which Spring would apply first, and with no {@code Retry-After}. */
    @Override
    public void extendHandlerExceptionResolvers(List<HandlerExceptionResolver> chain) {
        HandlerExceptionResolver inProgress = (request, response, handler, failure) -> ErrorStatus.of(failure)
                .filter(ErrorStatus.IN_PROGRESS::equals)
                .map(status -> answer(status, failure, request, response))
                .orElse(null);
        chain.stream()
                .filter(ResponseStatusExceptionResolver.class::isInstance)
                .findFirst()
                .ifPresent(springs -> chain.add(chain.indexOf(springs), inProgress));
    }

    private static @Nullable ModelAndView answer(
            ErrorStatus status, Exception failure, HttpServletRequest request, HttpServletResponse response) {
        if (response.isCommitted()) {
            return null;
        }
        ResponseStatusException shown = status.report(failure, response::setHeader);
        // Boot has put the failure aside for its error page, which can be set to show messages and stack traces.
        Collections.list(request.getAttributeNames()).stream()
                .filter(name -> failure.equals(request.getAttribute(name)))
                .forEach(name -> request.setAttribute(name, shown));
        return new ResponseStatusExceptionResolver().resolveException(request, response, null, shown);
    }
}
