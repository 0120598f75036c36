package io.github.distlock.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.log.LogAccessor;

/** Logs one warning for each method, however often it is called. */
public final class Warnings {
    private final LogAccessor log;
    private final Set<Object> warned = ConcurrentHashMap.newKeySet();

    public Warnings(Class<?> source) {
        this.log = new LogAccessor(source);
    }

    /** The problem is the rest of a sentence that starts with the method's {@code toString}. */
    public void warn(Object method, String problem) {
        if (warned.add(method)) {
            log.warn(method + " " + problem);
        }
    }
}
