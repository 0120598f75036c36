package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.idempotency.value.PlainValue;
import java.lang.reflect.Field;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.AuthenticatedPrincipal;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Tells who is asking, by a name that stays the same while a session's other details change. */
final class Users {
    private static final boolean SECURITY =
            Types.isPresent("org.springframework.security.core.context.SecurityContextHolder");
    private static final boolean SERVLET = Types.isPresent("jakarta.servlet.Servlet")
            && Types.isPresent("org.springframework.web.context.request.RequestContextHolder");
    private static final Predicate<Class<?>> NAMED = Types.subtypesOf(
            "java\\.security\\.Principal|org\\.springframework\\.security\\.core\\.(userdetails\\.UserDetails|AuthenticatedPrincipal)");
    private static final List<String> NAMING_FIELDS = List.of("userId", "username", "userName", "id");

    private Users() {}

    /** Null if nobody is authenticated. */
    static @Nullable String current() {
        String name = SECURITY ? nameOf(Security.authentication()) : null;
        return name == null && SERVLET ? nameOf(Servlet.principal()) : name;
    }

    static boolean isNamed(Class<?> type) {
        return NAMED.test(type);
    }

    /** Whether it is the very object that stands for the current user, as a controller may pass it on. */
    static boolean isCurrent(Object value) {
        return SECURITY && !Classes.isJdk(value.getClass()) && Security.isPrincipal(value);
    }

    static @Nullable String nameOf(@Nullable Object principal) {
        if (principal == null) {
            return null;
        }
        if (SECURITY && Security.knows(principal)) {
            return Security.nameOf(principal);
        }
        if (!(principal instanceof Principal named)) {
            return byFields(principal);
        }
        Object wrapped = Classes.fields(named.getClass()).values().stream()
                .filter(field -> field.getType() == Object.class)
                .findFirst()
                .map(field -> ReflectionUtils.getField(field, named))
                .orElse(null);
        return nameOf(named, wrapped);
    }

    /** Spring Security and Shiro wrap the application's own object for the user, and fall back on its {@code toString} for the name. */
    private static @Nullable String nameOf(Principal wrapper, @Nullable Object wrapped) {
        return wrapped != null
                        && !isNamed(wrapped.getClass())
                        && wrapped.toString().equals(wrapper.getName())
                ? byFields(wrapped)
                : wrapper.getName();
    }

    /** Its {@code toString} may have an address in memory, or the end of its session. */
    private static String byFields(Object principal) {
        if (PlainValue.of(principal.getClass()) != null) {
            return principal.toString();
        }
        Map<String, Field> fields = Classes.fields(principal.getClass());
        return NAMING_FIELDS.stream()
                .map(name -> fields.containsKey(name) ? ReflectionUtils.getField(fields.get(name), principal) : null)
                .filter(Objects::nonNull)
                .findFirst()
                .map(name -> PlainValue.of(name.getClass()) == null ? new Digest(false).of(name) : name.toString())
                .orElseGet(() -> new Digest(false).of(principal));
    }

    /** It is loaded only with Spring Security. */
    private static final class Security {
        static @Nullable Object authentication() {
            return SecurityContextHolder.getContext().getAuthentication();
        }

        static boolean isPrincipal(Object value) {
            return authentication() instanceof Authentication current && current.getPrincipal() == value;
        }

        static boolean knows(Object value) {
            return value instanceof Authentication
                    || value instanceof UserDetails
                    || value instanceof AuthenticatedPrincipal;
        }

        static @Nullable String nameOf(Object value) {
            if (!(value instanceof Authentication token)) {
                return value instanceof UserDetails user
                        ? user.getUsername()
                        : ((AuthenticatedPrincipal) value).getName();
            }
            return token instanceof AnonymousAuthenticationToken ? null : Users.nameOf(token, token.getPrincipal());
        }
    }

    /** It is loaded only with the servlet API. */
    private static final class Servlet {
        static @Nullable Principal principal() {
            try {
                return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                        ? current.getRequest().getUserPrincipal()
                        : null;
            } catch (IllegalStateException requestHasEnded) {
                // An executor has copied the request to its thread.
                return null;
            }
        }
    }
}
