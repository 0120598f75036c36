package io.github.distlock.internal;

import io.github.distlock.DistlockException;
import org.jspecify.annotations.Nullable;

/** A setting or an annotation that cannot work. Start-up stops with the problem and its fix. */
public final class SetupException extends DistlockException {
    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    public SetupException(String problem, String fix) {
        this(problem, fix, null);
    }

    public SetupException(String problem, String fix, @Nullable Throwable cause) {
        super(problem + ". " + fix + ".", cause);
        this.problem = problem;
        this.fix = fix;
    }

    /** Throws for a setting below its least value, which the message gives in this spelling. */
    public static void unlessAtLeast(String name, long value, long least, String spelling) {
        if (value < least) {
            throw new SetupException(name + " is too small", "Make it at least " + spelling);
        }
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}
