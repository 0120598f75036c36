package io.github.distlock.internal.jpa;

import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.PreUpdate;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** An entity with each kind of state. */
@Entity
class Product {
    @Id
    long id;

    int stock;

    Instant seen;

    @Embedded
    Shelf shelf = new Shelf();

    @ElementCollection(fetch = FetchType.EAGER)
    Set<String> tags = new HashSet<>();

    @OneToMany(mappedBy = "product", cascade = CascadeType.ALL, orphanRemoval = true)
    List<Offer> offers = new ArrayList<>();

    @OneToOne(mappedBy = "product", cascade = CascadeType.ALL)
    Manual manual;

    @Transient
    Runnable beforeUpdate = () -> {};

    public int take() {
        return --stock;
    }

    @PreUpdate
    void updating() {
        beforeUpdate.run();
    }

    @Embeddable
    static class Shelf {
        String aisle = "a";

        @ElementCollection
        List<Box> boxes = new ArrayList<>();
    }

    @Embeddable
    static class Box {
        public int size;
    }

    @Entity(name = "Offer")
    static class Offer {
        @Id
        long id;

        int price;

        @Version
        int version;

        @ManyToOne(fetch = FetchType.LAZY)
        Product product;
    }

    @Entity(name = "Manual")
    static class Manual {
        @Id
        long id;

        @OneToOne
        Product product;
    }
}
