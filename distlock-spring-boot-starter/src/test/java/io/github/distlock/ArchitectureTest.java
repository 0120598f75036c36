package io.github.distlock;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import io.github.distlock.internal.CallScope;
import io.github.distlock.internal.CoroutineCallScope;
import io.github.distlock.internal.lua.LuaAspect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.springframework.core.io.UrlResource;

class ArchitectureTest {
    private static final String ROOT = "io.github.distlock";
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .importUrl(DistlockException.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation());

    /** What each package may use, beside the root and {@code internal} itself. A public one has "api." before its name. */
    private static final Map<String, List<String>> ALLOWED = """
            api.lock:
            api.lua:
            api.stock:
            api.idempotency:
            database:
            transaction: database
            method:
            redisson:
            embedded:
            admission:
            redis: redisson admission
            jdbc: transaction database
            jpa: api.lock transaction database
            mutex: transaction
            lock.store: api.lock
            lock.engine: api.lock lock.store transaction
            lock.commit: api.lock lock.engine lock.store transaction
            lock.fence: api.lock lock.commit lock.engine lock.store transaction method jpa jdbc database
            lock.caller: api.lock lock.fence lock.commit lock.engine lock.store transaction method mutex jpa database
            lock.leader: api.lock lock.caller lock.fence lock.engine lock.store
            lock: api.lock lock.caller lock.fence lock.engine lock.store method
            lock.redis: api.lock lock.store redis
            lock.redlock: api.lock lock.store lock.redis redis
            lock.zookeeper: api.lock lock.store
            idempotency.value:
            idempotency.result: idempotency.value method jpa
            idempotency.fingerprint: idempotency.value method jpa
            idempotency.endpoint: api.idempotency idempotency.result idempotency.fingerprint method
            idempotency: api.idempotency api.lock idempotency.endpoint idempotency.result idempotency.fingerprint idempotency.value mutex transaction method redis jdbc database
            lua: api.lua api.lock method redis
            stock: api.stock redis
            ledger.model: api.stock stock
            ledger.mirror: ledger.model stock redis
            checkout: admission api.stock ledger.mirror stock redis
            ledger.books: api.stock ledger.model checkout stock jdbc database
            ledger: api.stock ledger.books ledger.mirror ledger.model checkout stock redis jdbc transaction database
            sale: api.stock ledger checkout stock redis jdbc transaction
            web: api.lock api.idempotency api.stock
            observability: api.lock api.stock lock.engine lock.store
            """.lines()
            .map(line -> line.split(":? |:"))
            .collect(Collectors.toMap(words -> words[0], words -> List.of(words).subList(1, words.length)));

    private static final Pattern NAMED_PACKAGE = Pattern.compile("io[./]github[./]distlock[./]((?:[a-z]+[./])+)[A-Z]");

    @Test
    void theApiKnowsNothingOfWhatIsBehindItButTheThreadsScope() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal..", "..autoconfigure")
                .should()
                .dependOnClassesThat(resideInAnyPackage(ROOT + ".internal..", ROOT + ".autoconfigure", "org.redisson..")
                        .and(not(belongToAnyOf(CallScope.class, CoroutineCallScope.class))))
                .check(SOURCE);
    }

    @Test
    void packagesDependOneWay() {
        slices().matching(ROOT + ".(**)").should().beFreeOfCycles().check(SOURCE);
    }

    /** It searches the class files' text, so it also sees a pointcut, and a constant that the compiler has copied. */
    @Test
    void aPackageNamesOnlyThoseThatItMayUse() throws IOException {
        Set<String> forbidden = new TreeSet<>();
        for (JavaClass type : SOURCE) {
            String own = shortName(type.getPackageName().substring(ROOT.length()));
            for (String used : own.equals("api.autoconfigure") ? Set.<String>of() : packagesNamedBy(type)) {
                if (!used.equals(own)
                        && !used.isEmpty()
                        && !ALLOWED.getOrDefault(own, List.of()).contains(used)) {
                    forbidden.add(type.getName() + " uses " + used);
                }
            }
        }

        assertThat(forbidden).isEmpty();
    }

    @Test
    void aPointcutCountsAsAUse() throws IOException {
        assertThat(packagesNamedBy(SOURCE.get(LuaAspect.class))).contains("api.lua");
    }

    @Test
    void onlyOnePackageKnowsSpringsTransactions() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.transaction")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.springframework.transaction..", "org.springframework.orm..", "jakarta.transaction..")
                .check(SOURCE);
    }

    @Test
    void onlyTheAspectsKnowAspectJ() {
        noClasses()
                .that()
                .areNotAnnotatedWith(Aspect.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.aspectj..", "org.springframework.aop.aspectj..")
                .check(SOURCE);
    }

    @Test
    void everyClassThatTheArchitecturePageNamesExists() throws IOException {
        Set<String> names = Pattern.compile("`([A-Z][a-z]\\w+)[`.]")
                .matcher(Files.readString(Path.of("../docs/architecture.md")).split("## Building")[0])
                .results()
                .map(name -> name.group(1))
                .collect(Collectors.toCollection(TreeSet::new));
        SOURCE.forEach(type -> {
            names.remove(type.getSimpleName());
            type.getDirectDependenciesFromSelf()
                    .forEach(used -> names.remove(used.getTargetClass().getSimpleName()));
        });

        try (Stream<Path> tests = Files.walk(Path.of("src/test/java"))) {
            tests.forEach(file -> names.remove(file.getFileName().toString().replace(".java", "")));
        }

        assertThat(names).isEmpty();
    }

    /** Only the templates and the ledger wait, so that a simulation can run the rest on one thread. */
    @Test
    void stockAndCheckoutNeverBlock() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.stock", "..internal.checkout", "..ledger.mirror")
                .should()
                .callMethodWhere(
                        DescribedPredicate.describe(
                                "blocks",
                                call -> call.getTarget()
                                        .getFullName()
                                        .matches(
                                                ".*(Futures\\.(await|block)|Future\\.(join|get)\\(|Thread\\.|\\.locks\\.|Semaphore|Latch|Object\\.wait).*")))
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
    void whatIsSimulatedHasNoClockOrDiceOfItsOwn() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..lock.engine",
                        "..lock.store",
                        "..lock.redis",
                        "..lock.redlock",
                        "..internal.stock",
                        "..internal.checkout",
                        "..internal.ledger..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(System.class, java.time.Clock.class, Random.class, ThreadLocalRandom.class, UUID.class)
                .orShould()
                .callMethod(java.time.Instant.class, "now")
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

    private static Set<String> packagesNamedBy(JavaClass type) throws IOException {
        String file = new UrlResource(type.getSource().orElseThrow().getUri()).getContentAsString(ISO_8859_1);
        return NAMED_PACKAGE
                .matcher(file)
                .results()
                .map(name -> shortName(name.group(1)))
                .collect(Collectors.toSet());
    }

    /** Blank for the root and for {@code internal} itself. */
    private static String shortName(String belowRoot) {
        String name = belowRoot.replace('/', '.').replaceAll("^\\.|\\.$", "");
        return name.startsWith("internal") || name.isEmpty() ? name.replaceFirst("internal\\.?", "") : "api." + name;
    }
}
