package io.github.distlock.internal;

/** What a timer is for. A feature declares its own kinds, and tests hold one back to show that nothing waits for it. */
public record Timer(String purpose) {
    public static final Timer WAIT_TIME = new Timer("a caller's wait time is over");
    public static final Timer REQUEST_TIMEOUT = new Timer("a server has not answered in time");
    public static final Timer RETRY = new Timer("something is tried again");
}
