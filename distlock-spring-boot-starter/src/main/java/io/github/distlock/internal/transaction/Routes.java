package io.github.distlock.internal.transaction;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.database.JdbcLink;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Where Spring's routing data sources and dynamic-datasource lead. */
final class Routes {
    private Routes() {}

    /** Where it routes this thread now, or else the source itself. */
    static DataSource targetOf(DataSource source) {
        if (source instanceof DelegatingDataSource proxy && proxy.getTargetDataSource() != null) {
            DataSource target = targetOf(proxy.getTargetDataSource());
            return target == proxy.getTargetDataSource() ? source : target;
        }
        Object next = null;
        if (source instanceof AbstractRoutingDataSource) {
            next = Types.call(source, "determineTargetDataSource");
        } else if (ThreadTransactions.DYNAMIC && source instanceof DynamicRoutingDataSource dynamic) {
            next = dynamic.determineDataSource();
        }
        return next instanceof DataSource target ? targetOf(target) : source;
    }

    /**
     * Gives the listener a value that is equal for two transactions of the source only if they have the same target. On a lazy
     * connection that is a guess until the first statement. It says nothing if the source does not route.
     */
    static void follow(JdbcTransaction transaction, DataSource source, Consumer<@Nullable Object> listener) {
        if (!routes(source)) {
            return;
        }
        if (transaction.database().routesLate()) {
            Runnable tell = () -> listener.accept(targetIfAny(source));
            tell.run();
            transaction.beforeNextStatement(tell);
        } else {
            // The thread may have changed its route since the transaction began.
            listener.accept(
                    JdbcLink.call(() -> transaction.connection().getMetaData().getURL()));
        }
    }

    private static boolean routes(@Nullable DataSource source) {
        return source instanceof DelegatingDataSource proxy
                ? routes(proxy.getTargetDataSource())
                : source instanceof AbstractRoutingDataSource
                        || (ThreadTransactions.DYNAMIC && source instanceof DynamicRoutingDataSource);
    }

    static @Nullable DataSource targetIfAny(DataSource source) {
        try {
            return JdbcDatabase.apart(() -> targetOf(source));
        } catch (RuntimeException noRouteYet) {
            return null;
        }
    }
}
