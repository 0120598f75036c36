package io.github.distlock.autoconfigure;

import io.github.distlock.internal.SetupException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Shows a wrong setting or annotation as a problem and a fix, in place of a stack trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<SetupException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, SetupException cause) {
        return new FailureAnalysis(cause.problem() + ".", cause.fix() + ".", cause);
    }
}
