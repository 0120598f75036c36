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

/** Makes the {@link Fencing} of a method or a template's call. Only a fenced one may load spring-jdbc or spring-tx. */
public final class FencingFactory {
    private final @Nullable FenceTable table;
    private final Supplier<Fencing> ofTemplates;
    private final Warnings warnings = new Warnings(FencingFactory.class);

    /** @param table null in an application with no spring-jdbc */
    public FencingFactory(@Nullable FenceTable table, BeanFactory beans) {
        this.table = table;
        this.ofTemplates = SingletonSupplier.of(() -> FenceHook.of(table(), DeclaredTransaction.none(beans), warnings));
    }

    /** For a fenced method. Throws {@link SetupException} if it cannot be fenced. */
    public Fencing of(AnnotatedMethod method) {
        FenceTable rows = table();
        DeclaredTransaction own = DeclaredTransaction.of(method.method(), method.beanClass(), method.beans());
        own.dataSource("fenced").ifPresent(rows::useAtStartUp);
        return FenceHook.of(rows, own, warnings);
    }

    public Fencing ofTemplate(LockRequest request) {
        return request.fenced() ? ofTemplates.get() : Fencing.NONE;
    }

    private FenceTable table() {
        if (table == null) {
            throw new SetupException("fenced needs spring-jdbc", "Add it, or a starter that brings it");
        }
        return table;
    }
}
