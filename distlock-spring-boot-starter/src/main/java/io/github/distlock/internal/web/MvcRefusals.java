package io.github.distlock.internal.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.annotation.ResponseStatusExceptionResolver;

/** Spring MVC's last resolver. Having no order, and being registered after the application's beans, it comes after all of theirs. */
public final class MvcRefusals implements HandlerExceptionResolver, WebMvcConfigurer {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        return Refusal.of(failure)
                .map(refusal -> answer(refusal, failure, request, response))
                .orElse(null);
    }

    /** A request in progress has a {@code @ResponseStatus}, which Spring would apply first, and with no {@code Retry-After}. */
    @Override
    public void extendHandlerExceptionResolvers(List<HandlerExceptionResolver> resolvers) {
        HandlerExceptionResolver inProgress = (request, response, handler, failure) -> Refusal.of(failure)
                .filter(Refusal.IN_PROGRESS::equals)
                .map(refusal -> answer(refusal, failure, request, response))
                .orElse(null);
        resolvers.stream()
                .filter(ResponseStatusExceptionResolver.class::isInstance)
                .findFirst()
                .ifPresent(springs -> resolvers.add(resolvers.indexOf(springs), inProgress));
    }

    private static @Nullable ModelAndView answer(
            Refusal refusal, Exception failure, HttpServletRequest request, HttpServletResponse response) {
        if (response.isCommitted()) {
            return null;
        }
        ResponseStatusException shown = refusal.report(failure, response::setHeader);
        // Boot has put the failure aside for its error page, which can be set to show messages and stack traces.
        Collections.list(request.getAttributeNames()).stream()
                .filter(name -> failure.equals(request.getAttribute(name)))
                .forEach(name -> request.setAttribute(name, shown));
        return new ResponseStatusExceptionResolver().resolveException(request, response, null, shown);
    }
}
