package io.github.distlock.internal.lock.transaction;

import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.function.SingletonSupplier;

/** A method's own {@code @Transactional}. It extends Spring's advice only to choose the manager as that does. */
final class DeclaredTransaction extends TransactionAspectSupport implements Supplier<Participation> {

    private final TransactionAttribute attribute;
    private final SingletonSupplier<Optional<Object>> source;

    DeclaredTransaction(TransactionAttribute attribute, Class<?> beanClass, BeanFactory beans) {
        this.attribute = attribute;
        this.source = SingletonSupplier.of(() -> findSource(beanClass, beans));
    }

    @Override
    public Participation get() {
        if (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED
                || ThreadTransaction.open().isEmpty()) {
            return Participation.ALONE;
        }
        Transaction same = source.obtain().flatMap(ThreadTransaction::openOn).orElse(null);
        if (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW) {
            return new Participation(Participation.Kind.SUSPENDS, same);
        }
        if (same == null) {
            return ThreadTransaction.undeclared();
        }
        boolean nests = attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NESTED;
        return new Participation(nests ? Participation.Kind.NESTS : Participation.Kind.JOINS, same);
    }

    private Optional<Object> findSource(Class<?> beanClass, BeanFactory beans) {
        try {
            setBeanFactory(beans);
            beans.getBeanProvider(TransactionAspectSupport.class).stream()
                    .filter(advice ->
                            advice.getTransactionAttributeSource() instanceof AnnotationTransactionAttributeSource)
                    .findFirst()
                    .ifPresent(advice -> setTransactionManager(advice.getTransactionManager()));
            return Optional.ofNullable(determineTransactionManager(attribute, beanClass))
                    .map(TransactionManagers::sourceOf);
        } catch (BeansException noSingleManager) {
            return Optional.empty();
        }
    }
}
