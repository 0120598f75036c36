package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.Transaction;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** Makes the {@link Fencing} of a method or a template's call. It needs neither spring-tx nor a database to be there. */
public final class FencingFactory {
    private final @Nullable FenceTable table;
    private final LockEngine engine;
    private final EntityRefresh entities;
    private final Fencing ofTemplates;

    /**
     * Fences one method's calls, or the templates'.
     *
     * @param joinsSnapshots null unless it is a blocking method with no transaction of its own. Once a call of that has joined a
     *     snapshot, those outside any transaction raise the row too, or their writes would be overwritten
     */
    private record OfMethod(
            FenceTable table,
            LockEngine engine,
            DeclaredTransaction own,
            HeadStart headStart,
            EntityRefresh entities,
            @Nullable AtomicBoolean joinsSnapshots)
            implements Fencing {
        OfMethod(
                FenceTable table,
                LockEngine engine,
                DeclaredTransaction own,
                EntityRefresh entities,
                boolean mayWriteBare) {
            this(table, engine, own, new HeadStart(engine, own), entities, mayWriteBare ? new AtomicBoolean() : null);
        }

        @Override
        public void begin(DefaultLockHandle handle, List<Transaction> open) {
            FenceHook hook = new FenceHook(table, engine, handle, own, headStart, entities);
            hook.join(open);
            handle.attach(hook);
            if (joinsSnapshots != null && hook.hasMetSnapshot()) {
                joinsSnapshots.set(true);
            } else if (joinsSnapshots != null && joinsSnapshots.get() && open.isEmpty()) {
                own.databaseNow().ifPresent(database -> hook.markAtRelease(handle, database));
            }
        }

        @Override
        public boolean takesHeadStart(Invocation call) {
            return headStart.isPossible(call);
        }

        @Override
        public @Nullable Object run(DefaultLockHandle handle, Supplier<@Nullable Object> advice) {
            return handle.request().takesHeadStart()
                    ? headStart.run(handle.holders().iterator().next(), advice)
                    : advice.get();
        }

        @Override
        public boolean refreshesSoon(Database database) {
            return own.isAlwaysThere()
                    && own.databaseNow().filter(database::equals).isPresent();
        }
    }

    /** @param table null in an application that has no transactions, or keeps distlock out of its database */
    public FencingFactory(@Nullable FenceTable table, LockEngine engine, EntityRefresh entities, BeanFactory beans) {
        this.engine = engine;
        this.table = table;
        this.entities = entities;
        this.ofTemplates = table == null
                ? Fencing.NONE
                : new OfMethod(table, engine, DeclaredTransaction.none(beans), entities, false);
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
        boolean mayWriteBare = !own.isAlwaysThere() && method.returnKind() == ReturnKind.VALUE;
        return new OfMethod(table, engine, own, entities, mayWriteBare);
    }

    public Fencing ofTemplate(LockRequest request) {
        return request.fenced() ? ofTemplates : Fencing.NONE;
    }
}
