package io.github.distlock.internal.method;

/**
 * For weaving only: the methods that each annotation marks through up to {@link #DEEPEST} composed annotations.
 *
 * <p>Spring would match these by parsing a class file for each method of each bean, which adds seconds to a start. It leaves out a
 * pointcut that has {@code if(true)}, and {@link ComposedAdvisor} finds the methods instead.
 */
public final class Pointcuts {

    static final int DEEPEST = 3;

    private static final String L = "io.github.distlock.lock.DistributedLock";
    private static final String S = "io.github.distlock.lua.AtomicLua";
    private static final String I = "io.github.distlock.idempotency.Idempotent";
    private static final String END = " *) *) *) * *(..)) && if(true)";

    public static final String COMPOSED_LOCK = "execution(@(@(" + L + " || @(" + L + " || @" + L + END;
    public static final String COMPOSED_SCRIPT = "execution(@(@(" + S + " || @(" + S + " || @" + S + END;
    public static final String COMPOSED_IDEMPOTENT = "execution(@(@(" + I + " || @(" + I + " || @" + I + END;

    private Pointcuts() {}
}
