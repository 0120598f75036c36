package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.Transaction;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** Makes the {@link Fencing} of a method or a template's call. It needs neither spring-tx nor a database to be there. */
public final class FencingFactory {
    private final @Nullable FenceTable table;
    private final EntityRefresh entities;
    private final Fencing ofTemplates;

    private record OfMethod(FenceTable table, DeclaredTransaction own, EntityRefresh entities) implements Fencing {
        @Override
        public void begin(DefaultLockHandle handle, List<Transaction> open) {
            FenceHook hook = new FenceHook(table, handle, own, entities);
            hook.join(open);
            handle.attach(hook);
        }

        @Override
        public boolean refreshesSoon(Database database) {
            return own.isAlwaysThere() && own.beginsOn(database);
        }
    }

    /** @param table null in an application that has no transactions, or keeps distlock out of its database */
    public FencingFactory(@Nullable FenceTable table, EntityRefresh entities, BeanFactory beans) {
        this.table = table;
        this.entities = entities;
        this.ofTemplates =
                table == null ? Fencing.NONE : new OfMethod(table, DeclaredTransaction.none(beans), entities);
    }

    /** Throws {@link SetupException} if the method's own transaction cannot be fenced. */
    public Fencing of(AnnotatedMethod method, LockRequest request) {
        if (table == null || !request.fenced()) {
            return Fencing.NONE;
        }
        DeclaredTransaction own = DeclaredTransaction.of(method.method(), method.beanClass(), method.beans());
        if (own.isOnSql()) {
            table.checkLease(request);
        }
        if (own.isAlwaysThere()) {
            own.databaseAtStartUp().ifPresent(table::useAtStartUp);
        }
        return new OfMethod(table, own, entities);
    }

    public Fencing ofTemplate(LockRequest request) {
        return request.fenced() ? ofTemplates : Fencing.NONE;
    }
}
