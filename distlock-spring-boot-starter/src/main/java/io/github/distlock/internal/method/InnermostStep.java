package io.github.distlock.internal.method;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an outer aspect does right around the method's body, inside all other advice and so inside its transaction. */
public interface InnermostStep {
    InnermostStep NONE = Supplier::get;

    @Nullable
    Object around(Supplier<@Nullable Object> body);
}
