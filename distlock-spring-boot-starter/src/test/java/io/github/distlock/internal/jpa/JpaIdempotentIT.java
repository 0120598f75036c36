package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestMismatchException;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** Entities, proxies and lazy collections as results and arguments of idempotent calls. */
class JpaIdempotentIT extends OnJpa {
    private static final IdempotencyOptions ONCE = IdempotencyOptions.of("once", "k");

    private IdempotencyTemplate template;

    record Hiding(long id, @JsonIgnore Product product) {}

    record Tagged(Set<String> tags, Object offers) {}

    @BeforeEach
    void open() {
        start();
        template = app.get(IdempotencyTemplate.class);
    }

    @Test
    void anIgnoredLazyValueIsNeitherLoadedNorStored() {
        inView(() -> {
            Product proxy = entities.getReference(Product.class, 1L);
            template.execute(ONCE, Hiding.class, () -> new Hiding(7, proxy));
            assertThat(Hibernate.isInitialized(proxy)).isFalse();
        });
        assertThat(repeat(Hiding.class)).isEqualTo(new Hiding(7, null));
    }

    @Test
    void aLoadedCollectionComesBackAsAPlainOne() {
        inView(() -> template.execute(ONCE, Tagged.class, () -> new Tagged(product().tags, 5L)));
        assertThat(repeat(Tagged.class)).isEqualTo(new Tagged(Set.of("old"), 5L));
    }

    @Test
    void aLoadedProxyComesBackAsItsEntity() {
        transaction.executeWithoutResult(status -> {
            Product.Offer proxy = entities.getReference(Product.Offer.class, 2L);
            ((Product.Offer) Hibernate.unproxy(proxy)).product = null;
            template.execute(ONCE, Product.Offer.class, () -> proxy);
        });
        Product.Offer repeat = repeat(Product.Offer.class);
        assertThat(repeat).isExactlyInstanceOf(Product.Offer.class);
        assertThat(repeat.price).isEqualTo(20);
    }

    @Test
    void aLazyValueWhoseSessionHasEndedFailsOnlyTheRepeat(CapturedOutput log) {
        Tagged result = transaction.execute(status -> new Tagged(Set.of(), product().offers));
        assertThat(template.execute(ONCE, Tagged.class, () -> result) == result).isTrue();
        assertThat(log).contains("is lazy, and not loaded");
        assertThatThrownBy(() -> repeat(Tagged.class)).hasMessageContaining("its result could not be stored");
    }

    @Test
    void aProxyInARequestCountsByItsIdLoadedOrNot() {
        Function<Long, Product.Offer> detached =
                id -> transaction.execute(status -> entities.getReference(Product.Offer.class, id));
        template.execute(ONCE.fingerprint(detached.apply(1L)), String.class, () -> "first");
        inView(() -> {
            Product.Offer loaded = entities.getReference(Product.Offer.class, 1L);
            Hibernate.initialize(loaded);
            assertThat(template.execute(ONCE.fingerprint(loaded), String.class, () -> "second"))
                    .isEqualTo("first");
        });
        assertThatThrownBy(() -> template.execute(ONCE.fingerprint(detached.apply(2L)), String.class, () -> "third"))
                .isInstanceOf(RequestMismatchException.class);
    }

    @Test
    void aDetachedEntityWithLazyCollectionsIsAnOrdinaryRequest() {
        for (String answer : List.of("first", "second")) {
            Product detached = transaction.execute(status -> product());
            assertThat(template.execute(ONCE.fingerprint(detached), String.class, () -> answer))
                    .isEqualTo("first");
        }
    }

    @Test
    void aBatchWithADuplicateWritesEachOnce() {
        List<Integer> left = transaction.execute(status -> Stream.of("a", "b", "a")
                .map(key -> template.execute(
                        IdempotencyOptions.of("take", key),
                        Integer.class,
                        () -> product().take()))
                .toList());
        assertThat(left).containsExactly(199, 198, 199);
        assertThat(stored("stock from Product")).isEqualTo(198);
    }

    private <T> T repeat(Class<T> type) {
        return template.execute(ONCE, type, () -> {
            throw new AssertionError("It ran again");
        });
    }
}
