package io.github.distlock.internal.idempotency.endpoint;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.annotation.JsonView;
import io.github.distlock.idempotency.ResultUnavailableException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** Writes a stored body that no value could give again without its hidden text. Having no order, it comes after the application's advice. */
@ControllerAdvice
public final class ReplayedBodies implements ResponseBodyAdvice<Object> {

    /** Either Jackson writes it as it is. */
    record Verbatim(@JsonValue @JsonRawValue String json) {}

    @Override
    public boolean supports(MethodParameter route, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    @Override
    public @Nullable Object beforeBodyWrite(
            @Nullable Object body,
            MethodParameter route,
            MediaType type,
            Class<? extends HttpMessageConverter<?>> converter,
            ServerHttpRequest request,
            ServerHttpResponse response) {
        if (!(request instanceof ServletServerHttpRequest servlet
                && servlet.getServletRequest().getAttribute(Route.BODY) instanceof Route.Body stored
                && Route.isSame(route.getMethod(), stored.route()))) {
            return body;
        }
        if (body != stored.standIn()
                || !converter.getName().contains("Jackson")
                || !type.getSubtype().endsWith("json")
                || route.hasMethodAnnotation(JsonView.class)) {
            throw new ResultUnavailableException(
                    "This request has completed, but its result has hidden text. Only its plain JSON is stored, and that is not what "
                            + stored.route().getName() + " answers with",
                    null);
        }
        return new Verbatim(stored.json());
    }
}
