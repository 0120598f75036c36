package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jdbc.FenceTable;
import io.github.distlock.internal.jdbc.Tables;
import io.github.distlock.internal.lock.transaction.DeclaredTransaction;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** The fences of an application that has spring-jdbc. */
public final class JdbcFences implements Fences {
    private final FenceTable table;

    private final Warnings warnings = new Warnings(JdbcFences.class);
    private final DeclaredTransaction undeclared;

    public JdbcFences(FenceTable table, BeanFactory beans) {
        this.table = table;

        this.undeclared = DeclaredTransaction.none(beans);
    }

    @Override
    public Fencing of(@Nullable AnnotatedMethod method) {
        DeclaredTransaction own = method == null ? undeclared : prepared(DeclaredTransaction.of(method));
        return handle -> {
            List<FenceTable.Row> rows = handle.holders().stream()
                    .map(holder ->
                            FenceTable.Row.of(holder.id().store(), holder.id().storedName(), holder.token()))
                    .toList();
            Fence fence = new Fence(new FenceRows(table, rows, handle.request()), handle.request(), own, warnings);
            boolean first = !handle.granted().isEmpty()
                    || handle.holders().stream()
                            .anyMatch(holder -> !holder.request().fenced());
            fence.begin(first);
            handle.attach(fence);
            return first;
        };
    }

    private DeclaredTransaction prepared(DeclaredTransaction own) {
        own.manager()
                .flatMap(manager -> own.attribute() == null
                        ? JdbcManagers.sourceOf(manager)
                        : Optional.of(JdbcManagers.requireSource(manager, "fenced")))
                .ifPresent(source -> Tables.atStartUp(() -> table.use(source)));
        return own;
    }
}
