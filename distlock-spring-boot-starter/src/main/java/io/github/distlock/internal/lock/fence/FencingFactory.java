package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Makes the {@link Fencing} of a method or a template's call. Only a fenced one needs spring-jdbc. */
public final class FencingFactory {
    private final @Nullable FenceTable table;
    private final Supplier<DeclaredTransaction> undeclared;
    private final Warnings warnings = new Warnings(FencingFactory.class);

    /** @param table null in an application with no spring-jdbc */
    public FencingFactory(@Nullable FenceTable table, BeanFactory beans) {
        this.table = table;
        this.undeclared = SingletonSupplier.of(() -> DeclaredTransaction.none(beans));
    }

    /** For a fenced method. Throws {@link SetupException} if it cannot be fenced. */
    public Fencing of(AnnotatedMethod method) {
        FenceTable rows = table();
        DeclaredTransaction own = DeclaredTransaction.of(method.method(), method.beanClass(), method.beans());
        own.dataSource("fenced").ifPresent(rows::useAtStartUp);
        return fencing(rows, own);
    }

    public Fencing ofTemplate(LockRequest request) {
        return request.fenced() ? fencing(table(), undeclared.get()) : Fencing.NONE;
    }

    private Fencing fencing(FenceTable rows, DeclaredTransaction own) {
        return handle -> {
            FenceHook hook = new FenceHook(new TokenWriter(rows, handle), handle.request(), own);
            boolean first = !handle.granted().isEmpty()
                    || handle.holders().stream()
                            .anyMatch(holder -> !holder.request().fenced());
            hook.begin(first);
            handle.attach(hook);
            handle.onRelease(() -> hook.warnIfUnused(warnings));
            return first;
        };
    }

    private FenceTable table() {
        if (table == null) {
            throw new SetupException("fenced needs spring-jdbc", "Add it, or a starter that brings it");
        }
        return table;
    }
}
