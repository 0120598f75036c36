package io.github.distlock.internal.idempotency.endpoint;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.result.Audience;
import io.github.distlock.internal.method.AnnotatedMethod;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerMapping;

/** An idempotent method that answers HTTP requests. Only Spring MVC shows the current request, so elsewhere it can do nothing. */
public final class Route implements Audience {
    static final String BODY = Route.class.getName() + ".body";

    private static final String BEFORE = Route.class.getName() + ".before";
    private static final boolean MVC = Types.isPresent("org.springframework.web.servlet.DispatcherServlet")
            && Types.isPresent("jakarta.servlet.Servlet");
    private static final String ANNOTATIONS = "org.springframework.web.bind.annotation.";

    private final Method method;
    private final boolean hasBody;

    /** A body that {@link ReplayedBodies} writes in place of the value that the route has returned. */
    record Body(Method route, Object standIn, String json) {}

    private Route(Method method, boolean hasBody) {
        this.method = method;
        this.hasBody = hasBody;
    }

    public static Optional<Route> of(AnnotatedMethod method) {
        MergedAnnotations own = MergedAnnotations.from(method.method(), SearchStrategy.TYPE_HIERARCHY);
        boolean hasBody = own.isPresent(ANNOTATIONS + "ResponseBody")
                || MergedAnnotations.from(method.beanClass(), SearchStrategy.TYPE_HIERARCHY)
                        .isPresent(ANNOTATIONS + "ResponseBody")
                || method.returnClass().getName().equals("org.springframework.http.ResponseEntity");
        return own.isPresent(ANNOTATIONS + "RequestMapping")
                ? Optional.of(new Route(method.method(), hasBody))
                : Optional.empty();
    }

    /** Notes how the response stands before the call. The route may reach it without a parameter, which start-up cannot see. */
    public void watch() {
        if (MVC) {
            Servlet.watch(method);
        }
    }

    @Override
    public boolean hasBeenAnswered() {
        return MVC && Servlet.hasChanged(method);
    }

    public void markReplay() {
        if (MVC) {
            Servlet.markReplay(method);
        }
    }

    @Override
    public boolean seesOnlyJson() {
        return hasBody;
    }

    @Override
    public boolean show(Object standIn, String json) {
        return MVC && Servlet.show(new Body(method, standIn, json));
    }

    /** It is loaded only with Spring MVC. */
    private static final class Servlet {
        /** Empty if the method was called by other code. */
        static Optional<ServletRequestAttributes> serving(Method method) {
            return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                            && current.getRequest().getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE)
                                    instanceof HandlerMethod handler
                            && isSame(handler.getMethod(), method)
                    ? Optional.of(current)
                    : Optional.empty();
        }

        static void watch(Method method) {
            serving(method)
                    .ifPresent(current -> current.getRequest().setAttribute(BEFORE, stateOf(current.getResponse())));
        }

        static boolean hasChanged(Method method) {
            return serving(method)
                    .filter(current -> !stateOf(current.getResponse())
                            .equals(current.getRequest().getAttribute(BEFORE)))
                    .isPresent();
        }

        private static List<?> stateOf(@Nullable HttpServletResponse response) {
            return response == null
                    ? List.of()
                    : Arrays.asList(response.getStatus(), response.getContentType(), response.isCommitted());
        }

        static void markReplay(Method method) {
            serving(method)
                    .map(ServletRequestAttributes::getResponse)
                    .ifPresent(response -> response.setHeader("Idempotent-Replayed", "true"));
        }

        static boolean show(Body body) {
            Optional<ServletRequestAttributes> current = serving(body.route());
            current.ifPresent(found -> found.getRequest().setAttribute(BODY, body));
            return current.isPresent();
        }
    }

    /** Spring may know a route by its interface's method. */
    static boolean isSame(@Nullable Method handler, Method route) {
        return handler != null
                && handler.getDeclaringClass().isAssignableFrom(route.getDeclaringClass())
                && ClassUtils.getMostSpecificMethod(handler, route.getDeclaringClass())
                        .equals(route);
    }
}
