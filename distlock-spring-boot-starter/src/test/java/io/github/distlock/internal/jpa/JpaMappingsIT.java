package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.MapsId;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderColumn;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.annotations.BatchSize;
import org.hibernate.annotations.CreationTimestamp;
import org.hibernate.annotations.Fetch;
import org.hibernate.annotations.FetchMode;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.Immutable;
import org.hibernate.annotations.NaturalId;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The refresh, with the less common ways to map an entity. */
class JpaMappingsIT extends OnJpa {

    @BeforeEach
    void twoCardsThatAreEachOthersPartner() {
        start();
        elsewhere.batchUpdate(
                "insert into Country (id, units) values (1, 1), (2, 1)",
                "insert into Pin (id, units) values (1, 1), (2, 1)",
                "insert into Account (id, units, code) values (1, 1, 'a'), (2, 1, 'b')",
                "insert into Card (id, pin_id, labels, picture) values (1, 1, 'x', X'01'), (2, 2, 'y', X'02')",
                "update Card set partner_id = 3 - id",
                "insert into Card_Country (Card_id, countries_id) values (1, 1), (2, 1)",
                "insert into Card_limits (Card_id, limits_KEY, limits) values (1, 'day', 1), (2, 'day', 1)",
                "insert into Card_digits (Card_id, digits_ORDER, digits) values (1, 0, 1)",
                "insert into Wallet (account_id, units) values (1, 1)",
                "insert into Seat (hall, place, units) values (1, 1, 1)",
                "insert into Ticket (hall, place, units) values (1, 1, 1)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Account", "Wallet", "Seat", "Ticket", "Pin"})
    void everyKindOfIdentityIsReadAgainAndWrittenOnce(String table) {
        inView(() -> {
            List<Counted> early =
                    entities.createQuery("from " + table, Counted.class).getResultList();
            elsewhere.update("update " + table + " set units = 5");
            locked.transact(() -> early.get(0).add());
            assertThat(early).allMatch(entities::contains);
        });
        assertThat(stored("max(units) from " + table)).isEqualTo(6);
        assertThat(statistics.getEntityUpdateCount()).isOne();
        assertThat(statistics.getEntityDeleteCount() + statistics.getCollectionUpdateCount())
                .isZero();
    }

    @Test
    void associationsAndCollectionsOfEveryKindAreFreshAndCauseNoWrite() {
        inView(() -> {
            List<Card> cards =
                    entities.createQuery("from Card order by id", Card.class).getResultList();
            Card card = cards.get(0);
            List.of(card.countries, card.limits).forEach(Hibernate::initialize);
            elsewhere.batchUpdate(
                    "update Card set partner_id = null, labels = 'x,z', picture = X'07' where id = 1",
                    "update Card_Country set countries_id = 2",
                    "update Card_limits set limits = 9",
                    "update Card_digits set digits = 4");
            locked.transact(() -> {
                assertThat(card.partner).isNull();
                assertThat(cards.get(1).partner).isSameAs(card);
                assertThat(card.labels).containsExactly("x", "z");
                assertThat(card.picture).containsExactly(7);
                assertThat(card.digits).containsExactly(4);
                assertThat(cards).allSatisfy(each -> {
                    assertThat(each.countries).containsExactly(entities.find(Country.class, 2L));
                    assertThat(each.limits).isEqualTo(Map.of("day", 9));
                });
            });
        });
        assertThat(statistics.getEntityUpdateCount()
                        + statistics.getCollectionUpdateCount()
                        + statistics.getCollectionRemoveCount())
                .isZero();
    }

    @Test
    void anOrphanThatAnotherInstanceRemovedIsNotRemovedAgain() {
        inView(() -> {
            Card card = entities.find(Card.class, 1L);
            elsewhere.batchUpdate(
                    "insert into Pin (id, units) values (3, 7)",
                    "update Card set pin_id = 3 where id = 1",
                    "delete from Pin where id = 1");
            locked.transact(() -> {
                assertThat(card.pin.units).isEqualTo(7);
                card.pin = null;
            });
        });
        assertThat(stored("sum(id) from Pin")).isEqualTo(2);
    }

    @Test
    void aNaturalIdStillFindsTheSameObject() {
        inView(() -> {
            Account account = entities.find(Account.class, 1L);
            elsewhere.update("update Account set code = 'c' where id = 1");
            locked.transact(() -> {
                account.add();
                var byCode = entities.unwrap(Session.class).bySimpleNaturalId(Account.class);
                assertThat(byCode.load("c")).isSameAs(account);
                assertThat(byCode.load("a")).isNull();
            });
        });
        assertThat(stored("units from Account where code = 'c'")).isEqualTo(2);
    }

    @Test
    void childrenThatThisTransactionHasWrittenAreReadAgain() {
        transaction.executeWithoutResult(status -> {
            Stamp stamp = new Stamp();
            entities.find(Card.class, 1L).stamps.add(stamp);
            entities.flush();
            entities.createNativeQuery("update Stamp set units = 5").executeUpdate();
            locked.run(stamp::add);
        });
        assertThat(stored("units from Stamp where card = 1")).isEqualTo(6);
    }

    @MappedSuperclass
    static class Counted {
        int units;

        void add() {
            units++;
        }
    }

    @Entity(name = "Account")
    @Inheritance(strategy = InheritanceType.JOINED)
    static class Account extends Counted {
        @Id
        long id;

        @NaturalId(mutable = true)
        String code;
    }

    @Entity(name = "Card")
    static class Card extends Account {
        @ManyToOne
        Card partner;

        @OneToOne(cascade = CascadeType.ALL, orphanRemoval = true)
        Pin pin;

        @ManyToMany
        @Fetch(FetchMode.SUBSELECT)
        Set<Country> countries = new HashSet<>();

        @ElementCollection
        @BatchSize(size = 10)
        Map<String, Integer> limits = new HashMap<>();

        @ElementCollection
        @OrderColumn
        int[] digits = {};

        @OneToMany(cascade = CascadeType.ALL)
        @JoinColumn(name = "card", nullable = false)
        @OrderColumn
        List<Stamp> stamps = new ArrayList<>();

        @Convert(converter = Commas.class)
        List<String> labels;

        @Lob
        byte[] picture;
    }

    @Entity(name = "Pin")
    static class Pin extends Counted {
        @Id
        long id;
    }

    @Entity(name = "Stamp")
    static class Stamp extends Counted {
        @Id
        @GeneratedValue
        long id;

        @CreationTimestamp
        Instant given;

        @Formula("units * 2")
        Integer worth;
    }

    @Entity(name = "Country")
    @Immutable
    static class Country extends Counted {
        @Id
        long id;
    }

    @Entity(name = "Wallet")
    static class Wallet extends Counted {
        @Id
        Long id;

        @MapsId
        @OneToOne
        Account account;
    }

    @Embeddable
    record Place(int hall, int place) implements Serializable {}

    @Entity(name = "Seat")
    static class Seat extends Counted {
        @EmbeddedId
        Place id;
    }

    @Entity(name = "Ticket")
    @IdClass(Place.class)
    static class Ticket extends Counted {
        @Id
        int hall;

        @Id
        int place;
    }

    static class Commas implements AttributeConverter<List<String>, String> {
        @Override
        public String convertToDatabaseColumn(List<String> labels) {
            return String.join(",", labels);
        }

        @Override
        public List<String> convertToEntityAttribute(String column) {
            return new ArrayList<>(List.of(column.split(",")));
        }
    }
}
