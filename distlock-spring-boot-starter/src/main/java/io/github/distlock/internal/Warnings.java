package io.github.distlock.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs one warning for each method, however often it is called. */
public final class Warnings {

    private final Log log;
    private final Set<Object> warned = ConcurrentHashMap.newKeySet();

    public Warnings(Class<?> source) {
        this.log = LogFactory.getLog(source);
    }

    /** The problem is the rest of a sentence that starts with the method's {@code toString}. */
    public void warn(Object method, String problem) {
        if (warned.add(method)) {
            log.warn(method + " " + problem);
        }
    }
}
