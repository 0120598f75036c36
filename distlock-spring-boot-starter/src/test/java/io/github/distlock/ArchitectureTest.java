package io.github.distlock;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.redisson.Redisson;

class ArchitectureTest {
    private static final String ROOT = "io.github.distlock";
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .importUrl(DistlockException.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation());

    @Test
    void theApiKnowsNothingOfWhatIsBehindIt() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal..", "..autoconfigure")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(ROOT + ".internal..", ROOT + ".autoconfigure", "org.redisson..")
                .check(SOURCE);
    }

    @Test
    void packagesDependOneWay() {
        slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(SOURCE);
    }

    @ParameterizedTest
    @CsvSource({
        "lock, lock.caller lock.fence lock.engine lock.store method",
        "lock.caller, lock.fence lock.transaction lock.engine lock.store method",
        "lock.leader, lock.caller lock.fence lock.engine lock.store",
        "lock.fence, lock.transaction lock.engine lock.store method jpa jdbc",
        "lock.transaction, lock.engine lock.store method jpa",
        "lock.engine, lock.store",
        "lock.store, ''",
        "lock.redis, lock.store redis",
        "lock.redlock, lock.store lock.redis redis",
        "lock.zookeeper, lock.store",
        "idempotency, idempotency.result idempotency.fingerprint idempotency.value lock.caller lock.transaction lock.engine lock.store method redis jdbc",
        "idempotency.result, idempotency.value method jpa",
        "idempotency.fingerprint, idempotency.value method jpa",
        "idempotency.value, ''",
        "lua, method redis",
        "stock, redis",
        "checkout, stock redis",
        "jdbc, ''",
        "web, ''",
        "method, ''",
        "redis, redisson",
        "redisson, ''"
    })
    void anInternalPackageUsesOnlyThoseBelowIt(String name, String below) {
        String[] allowed = Stream.of((name + " " + below).split(" "))
                .map(each -> ROOT + ".internal." + each)
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".internal." + name)
                .should()
                .dependOnClassesThat(resideInAPackage(ROOT + ".internal.*..").and(resideOutsideOfPackages(allowed)))
                .check(SOURCE);
    }

    @Test
    void onlyTheAdapterUsesRedissonsInternals() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.redisson")
                .should()
                .dependOnClassesThat(resideInAnyPackage("org.redisson..", "io.netty..")
                        .and(resideOutsideOfPackages("org.redisson.api", "org.redisson.config"))
                        .and(not(equivalentTo(Redisson.class))))
                .check(SOURCE);
    }

    @Test
    void noClassCanReachThroughAnothersFields() {
        fields().that()
                .areNotStatic()
                .and()
                .areDeclaredInClassesThat()
                .areNotPrivate()
                .and()
                .doNotHaveModifier(JavaModifier.SYNTHETIC)
                .should()
                .bePrivate()
                .check(SOURCE);
    }

    /** Or a seed would not replay a simulation. */
    @Test
    void theEngineAndTheRedisStoresHaveNoClockOrDiceOfTheirOwn() {
        noClasses()
                .that()
                .resideInAnyPackage("..lock.engine", "..lock.store", "..lock.redis", "..lock.redlock")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(
                        System.class,
                        java.time.Clock.class,
                        java.time.Instant.class,
                        Random.class,
                        ThreadLocalRandom.class)
                .check(SOURCE);
    }

    /** A wrong key has been an {@code IllegalArgumentException} since the release, and programs catch it as one. */
    @Test
    void everyPublicExceptionIsADistlockException() {
        classes()
                .that()
                .arePublic()
                .and()
                .areAssignableTo(Throwable.class)
                .and()
                .doNotBelongToAnyOf(InvalidIdempotencyKeyException.class)
                .should()
                .beAssignableTo(DistlockException.class)
                .check(SOURCE);
    }

    @Test
    void theAutoConfigurationShowsOnlyItsPropertiesAndCustomizer() {
        classes()
                .that()
                .resideInAPackage("..autoconfigure")
                .and()
                .areTopLevelClasses()
                .and()
                .arePublic()
                .should()
                .haveNameMatching(".*(Properties|RedissonCustomizer|DistlockAutoConfiguration)")
                .check(SOURCE);
    }
}
