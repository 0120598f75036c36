package io.github.distlock.testing;

/** A server that a test can break. */
public interface Server extends AutoCloseable {
    int port();

    void kill();

    /** Starts it again on its port. */
    void start();

    void freeze();

    void thaw();

    default String address() {
        return "127.0.0.1:" + port();
    }

    @Override
    default void close() {
        kill();
    }
}
