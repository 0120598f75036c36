package io.github.distlock.internal.stock;

import java.util.concurrent.ThreadLocalRandom;

/** Short random ids, for what must differ from its like under one name. */
public final class Ids {
    private Ids() {}

    public static String random() {
        return Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE), Character.MAX_RADIX);
    }
}
