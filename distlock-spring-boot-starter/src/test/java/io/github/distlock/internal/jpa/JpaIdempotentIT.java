package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestMismatchException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.InstanceOfAssertFactories;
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
        assertThat(template.execute(ONCE, Tagged.class, () -> result)).isSameAs(result);
        assertThat(log).contains("is lazy, and not loaded");
        assertThatThrownBy(() -> repeat(Tagged.class)).hasMessageContaining("its result could not be stored");
    }

    @Test
    void aProxyInARequestCountsAsItsEntityLoadedOrNot() {
        Function<Object, String> call = request -> template.execute(
                ONCE.fingerprint(request), String.class, () -> UUID.randomUUID().toString());
        Set<String> answers = new HashSet<>();
        inView(() -> answers.add(call.apply(entities.getReference(Product.Offer.class, 1L))));
        inView(() -> {
            Product.Offer offer = entities.find(Product.Offer.class, 1L);
            answers.add(call.apply(offer));
            Hibernate.initialize(offer.product);
            answers.add(call.apply(offer));
            offer.price++;
            assertThatThrownBy(() -> call.apply(offer)).isInstanceOf(RequestMismatchException.class);
        });
        assertThat(answers).hasSize(1);
    }

    @Test
    void aProxyWhoseSessionHasEndedCountsByItsId() {
        Function<Long, String> call = id -> template.execute(
                ONCE.fingerprint(transaction.execute(status -> entities.getReference(Product.Offer.class, id))),
                String.class,
                () -> UUID.randomUUID().toString());
        assertThat(call.apply(1L)).isEqualTo(call.apply(1L));
        assertThatThrownBy(() -> call.apply(2L)).isInstanceOf(RequestMismatchException.class);
    }

    @Test
    void aLazyValueThatTheMapperLoadsIsKept() {
        inView(() -> template.execute(ONCE, Tagged.class, () -> new Tagged(Set.of(), product().shelf.boxes)));
        assertThat(repeat(Tagged.class).offers())
                .asInstanceOf(InstanceOfAssertFactories.list(Product.Box.class))
                .extracting(box -> box.size)
                .containsExactly(1);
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
