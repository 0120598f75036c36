package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.database.Database;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** A method's own {@code @Transactional}, or the lack of one. It extends Spring's advice only to choose the manager as that does. */
public final class DeclaredTransaction extends TransactionAspectSupport {
    private final String name;
    private final @Nullable TransactionAttribute attribute;
    private final SingletonSupplier<Optional<TransactionManager>> manager;

    private DeclaredTransaction(
            String name, @Nullable TransactionAttribute attribute, Class<?> beanClass, BeanFactory beans) {
        this.name = name;
        this.attribute = attribute;
        this.manager = SingletonSupplier.of(() -> findManager(beanClass, beans));
    }

    public static DeclaredTransaction of(Method method, Class<?> beanClass, BeanFactory beans) {
        TransactionAttribute attribute =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, beanClass);
        return new DeclaredTransaction(
                ClassUtils.getQualifiedMethodName(method, beanClass), attribute, beanClass, beans);
    }

    /** For a template's call, which declares none. */
    public static DeclaredTransaction none(BeanFactory beans) {
        return new DeclaredTransaction(Telemetry.TEMPLATE, null, Object.class, beans);
    }

    /** The name that Spring gives the transactions that it begins for the method. */
    public String name() {
        return name;
    }

    /** The name of a transaction that distlock gives to the method. */
    String givenName() {
        return name + " (distlock)";
    }

    /** Whether the transaction is one around the method's whole body. */
    public boolean isOwn(Transaction transaction) {
        String its = transaction.name();
        return !isTemplate() && (its.equals(givenName()) || (attribute != null && its.equals(name)));
    }

    boolean isTemplate() {
        return name.equals(Telemetry.TEMPLATE);
    }

    /** Whether the body runs in a transaction, whoever calls it. */
    public boolean isAlwaysThere() {
        return attribute != null && !propagates(TransactionDefinition.PROPAGATION_SUPPORTS) && !refusesTransactions();
    }

    /** Whether a call on this thread would begin a writing transaction that lies in no other, and that no outer call's hook joins. */
    public boolean wouldBeginAlone() {
        return isAlwaysThere()
                && !forbidsWrites()
                && !TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isSynchronizationActive()
                && ThreadTransactions.innermost().isEmpty()
                && Transaction.hooksInScope().isEmpty();
    }

    /** Whether this advice is Spring's, which begins a method's transaction. */
    public static boolean isAdvice(Object advice) {
        return advice.getClass() == TransactionInterceptor.class;
    }

    /** Whether it is read-only, or rules a transaction out. */
    public boolean forbidsWrites() {
        return (attribute != null && attribute.isReadOnly()) || refusesTransactions();
    }

    /** Whether the manager that the method has, or would have, is known to be an SQL database's. */
    public boolean isOnSql() {
        return manager()
                .filter(manager -> (TransactionManagers.JDBC && JdbcTransaction.serves(manager))
                        || (TransactionManagers.R2DBC && R2dbcTransaction.serves(manager)))
                .isPresent();
    }

    /** Whether it is a JDBC or JPA one. */
    public boolean isOnJdbc() {
        return manager().orElse(null) instanceof PlatformTransactionManager && isOnSql();
    }

    /** Where a transaction of that manager would go now. Empty unless it is a JDBC or JPA one. */
    public Optional<Database> databaseNow() {
        return isOnJdbc() ? Optional.of(database()) : Optional.empty();
    }

    private Database database() {
        TransactionManager found = manager().orElseThrow();
        return found instanceof PlatformTransactionManager
                ? JdbcTransaction.databaseOf(found)
                : R2dbcTransaction.databaseOf(found);
    }

    /** That manager's database, for a thread that serves no tenant. Empty if there is none. */
    public Optional<Database> databaseAtStartUp() {
        try {
            return isOnSql()
                    ? Optional.of(database())
                            .filter(found -> !(found instanceof SessionDatabase session && session.isFixed()))
                    : Optional.empty();
        } catch (RuntimeException noTenant) {
            return Optional.empty();
        }
    }

    private boolean refusesTransactions() {
        return propagates(TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
                || propagates(TransactionDefinition.PROPAGATION_NEVER);
    }

    public boolean exists() {
        return attribute != null;
    }

    /** The manager that the method has, or would have. Empty if distlock's context has none, or several with no choice. */
    Optional<TransactionManager> manager() {
        return manager.obtain();
    }

    /** The method's part in a transaction, for code that runs inside its advice. Empty anywhere else. */
    Optional<TransactionStatus> status() {
        TransactionInfo current = currentTransactionInfo();
        // The class in the name may be a repository's implementation, where ours is its interface.
        boolean own = current != null
                && current.getTransactionAttribute() != null
                && propagates(current.getTransactionAttribute().getPropagationBehavior())
                && StringUtils.unqualify(name).equals(StringUtils.unqualify(current.getJoinpointIdentification()));
        return own ? Optional.ofNullable(requireNonNull(current).getTransactionStatus()) : Optional.empty();
    }

    boolean isOnManagerOf(JdbcTransaction open) {
        return source().filter(source -> source == TransactionManagers.sourceOf(open.manager()))
                .isPresent();
    }

    /** Whether the method's advice has yet to suspend this open transaction, so that the method does nothing in it. */
    public boolean willSuspend(SqlTransaction open) {
        return (propagates(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                        || propagates(TransactionDefinition.PROPAGATION_NOT_SUPPORTED))
                && !name.equals(open.transaction().name())
                && (open.transaction().kind() == Transaction.Kind.REACTIVE
                        || (open instanceof JdbcTransaction jdbc && isOnManagerOf(jdbc)));
    }

    boolean propagates(int behaviour) {
        return attribute != null && attribute.getPropagationBehavior() == behaviour;
    }

    /** The transaction that the body would write in. Empty if it has none, or its advice is inside ours and has yet to begin it. */
    Optional<Participation> participation(Transactions transactions) {
        Optional<Participation> innermost = transactions.participation();
        if (attribute == null) {
            return innermost;
        }
        boolean applied = status().isPresent();
        if (refusesTransactions() || (!applied && propagates(TransactionDefinition.PROPAGATION_REQUIRES_NEW))) {
            return Optional.empty();
        }
        boolean declared = applied || !propagates(TransactionDefinition.PROPAGATION_NESTED);
        Optional<ThreadTransaction> same = source().flatMap(ThreadTransaction::openOn);
        if (same.isPresent()) {
            return Participation.in(same.get(), declared);
        }
        // Its manager may be one that reports nothing.
        return applied || !isAlwaysThere()
                ? innermost.map(found -> new Participation(found.transaction(), isAlwaysThere()))
                : Optional.empty();
    }

    private Optional<Object> source() {
        return manager().map(TransactionManagers::sourceOf);
    }

    private Optional<TransactionManager> findManager(Class<?> beanClass, BeanFactory beans) {
        try {
            setBeanFactory(beans);
            beans.getBeanProvider(TransactionAspectSupport.class).stream()
                    .filter(advice ->
                            advice.getTransactionAttributeSource() instanceof AnnotationTransactionAttributeSource)
                    .findFirst()
                    .ifPresent(advice -> setTransactionManager(advice.getTransactionManager()));
            return Optional.ofNullable(determineTransactionManager(
                    Objects.requireNonNullElseGet(attribute, DefaultTransactionAttribute::new), beanClass));
        } catch (BeansException noSingleManager) {
            return Optional.empty();
        }
    }
}
