package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** This thread's transactions, in a form that also runs without spring-tx. */
public interface Transactions {
    Transactions NONE = List::of;

    /** Those that a write on this thread may be part of, innermost first. Each manager can have one. */
    List<Transaction> open();

    /** The state that the outermost transaction shares with those inside it, even while it is suspended. Null if there is none. */
    default @Nullable Attributes shared() {
        return null;
    }

    /** Whether the thread is in a {@code @Transactional} method that has no transaction, as with {@code SUPPORTS}. */
    default boolean isInEmptyScope() {
        return false;
    }

    /** The source of each connection that the thread keeps: for a transaction, suspended or not, or for open-in-view. */
    default List<DataSource> keptConnections() {
        return List.of();
    }

    /** Makes the thread's MyBatis sessions forget what they have read. */
    default void clearQueryCaches() {}

    /** The transaction that a body which begins now would write in, if it has no {@code @Transactional} of its own. */
    default Optional<Participation> participation() {
        return Optional.empty();
    }

    /** The same for each call of a bean's method. */
    default Supplier<Optional<Participation>> participation(Method method, Class<?> beanClass, BeanFactory beans) {
        return this::participation;
    }
}
