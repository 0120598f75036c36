package io.github.distlock.internal.method;

/** The methods that each annotation marks, directly or through up to {@link #DEEPEST} composed annotations. */
public final class Pointcuts {

    static final int DEEPEST = 3;

    private static final String L = "io.github.distlock.lock.DistributedLock";
    private static final String S = "io.github.distlock.lua.AtomicLua";
    private static final String I = "io.github.distlock.idempotency.Idempotent";

    public static final String LOCKED =
            "execution(@(" + L + " || @(" + L + " || @(" + L + " || @" + L + " *) *) *) * *(..))";
    public static final String SCRIPTED =
            "execution(@(" + S + " || @(" + S + " || @(" + S + " || @" + S + " *) *) *) * *(..))";
    public static final String IDEMPOTENT =
            "execution(@(" + I + " || @(" + I + " || @(" + I + " || @" + I + " *) *) *) * *(..))";

    private Pointcuts() {}
}
