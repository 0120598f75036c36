package io.github.distlock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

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
        noClasses()
                .that()
                .resideInAPackage("..internal.redis")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "..internal.lock..",
                        "..internal.lua",
                        "..internal.stock",
                        "..internal.idempotency",
                        "..internal.method")
                .check(SOURCE);
        noClasses()
                .that()
                .resideInAPackage("..internal.lock")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.redis", "..internal.lock.*")
                .check(SOURCE);
    }

    @Test
    void thereIsOneRoadToRedis() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.redis", "..autoconfigure")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.redisson.client..", "org.redisson.command..", "org.redisson.connection..")
                .check(SOURCE);
    }

    @Test
    void everyPublicExceptionIsADistlockException() {
        classes()
                .that()
                .arePublic()
                .and()
                .areAssignableTo(Throwable.class)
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
