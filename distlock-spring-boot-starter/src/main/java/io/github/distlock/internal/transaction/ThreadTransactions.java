package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.database.Database;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The thread's transactions, in an application that has spring-tx. */
public final class ThreadTransactions implements Transactions {
    static final boolean DYNAMIC = Types.isPresent("com.baomidou.dynamic.datasource.tx.TransactionContext");
    private static final boolean MYBATIS = Types.isPresent("org.mybatis.spring.SqlSessionHolder");

    private final ObjectProvider<DynamicDataSources> dynamic;

    public ThreadTransactions(ObjectProvider<DynamicDataSources> dynamic) {
        this.dynamic = dynamic;
    }

    /** It may be suspended. */
    public static Optional<Transaction> innermost() {
        return Optional.ofNullable(BoundTransaction.innermost());
    }

    @Override
    public List<Transaction> open() {
        findUnreported();
        return BoundTransaction.innermost() == null
                ? List.of()
                : BoundTransaction.all(BoundTransaction.class)
                        .filter(BoundTransaction::isOpen)
                        .map(Transaction.class::cast)
                        .toList();
    }

    @Override
    public @Nullable Attributes shared() {
        return innermost().map(Transaction::shared).orElse(null);
    }

    @Override
    public boolean isInEmptyScope() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.isActualTransactionActive();
    }

    @Override
    public List<DataSource> keptConnections() {
        if (!TransactionManagers.JDBC
                || (BoundTransaction.innermost() == null
                        && TransactionSynchronizationManager.getResourceMap().isEmpty())) {
            return List.of();
        }
        Stream<Database> ofTransactions = BoundTransaction.all(BoundTransaction.class)
                .flatMap(each -> each.sql().stream())
                .map(SqlTransaction::database);
        return Stream.concat(ofTransactions, PersistenceContext.idleWithConnection())
                .flatMap(database -> Stream.ofNullable(database instanceof JdbcDatabase jdbc ? jdbc.source() : null))
                .flatMap(source -> Stream.ofNullable(Routes.targetIfAny(source)))
                .toList();
    }

    @Override
    public void clearQueryCaches() {
        if (MYBATIS) {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof SqlSessionHolder holder) {
                    holder.getSqlSession().clearCache();
                }
            }
        }
    }

    /** A transaction with no synchronization counts if it is a database's, not a broker's. */
    @Override
    public Optional<Participation> participation() {
        findUnreported();
        return ThreadTransaction.synchronizing()
                .map(BoundTransaction.class::cast)
                .or(() -> BoundTransaction.all(BoundTransaction.class)
                        .filter(each -> each.isOnDatabase() && each.isOpen())
                        .findFirst())
                .flatMap(callers -> Participation.in(callers, false));
    }

    @Override
    public Supplier<Optional<Participation>> participation(Method method, Class<?> beanClass, BeanFactory beans) {
        DeclaredTransaction declared = DeclaredTransaction.of(method, beanClass, beans);
        return () -> declared.participation(this);
    }

    private void findUnreported() {
        var unused = ThreadTransaction.synchronizing();
        if (DYNAMIC && DynamicTransaction.isUnseen()) {
            dynamic.getObject().connect();
        }
    }
}
