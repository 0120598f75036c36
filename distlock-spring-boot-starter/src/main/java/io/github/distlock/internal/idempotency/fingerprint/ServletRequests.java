package io.github.distlock.internal.idempotency.fingerprint;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.util.WebUtils;

/** What counts of a servlet request. It is loaded only for a method that takes one. */
final class ServletRequests {
    private ServletRequests() {}

    /** Its body does not, since only the route may read that. */
    static @Nullable Object contentOf(@Nullable Object parameter) {
        Object given = parameter instanceof NativeWebRequest web ? web.getNativeRequest() : parameter;
        if (!(given instanceof HttpServletRequest request)) {
            return null;
        }
        MultipartRequest uploads = WebUtils.getNativeRequest(request, MultipartRequest.class);
        return Arrays.asList(
                request.getMethod(),
                request.getRequestURI(),
                new HashMap<>(request.getParameterMap()),
                uploads == null ? null : uploads.getMultiFileMap());
    }
}
