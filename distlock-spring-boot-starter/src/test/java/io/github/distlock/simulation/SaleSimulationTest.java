package io.github.distlock.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

/** The properties {@code simulation.seed} and {@code simulation.sales} choose the run. */
class SaleSimulationTest {
    private static final Logger LOG = (Logger) LoggerFactory.getLogger("io.github.distlock.internal.checkout");
    private static final long SALES = Long.getLong("simulation.sales", 500);

    /** Each is a rule of the scripts, and an edit that breaks it. */
    enum BrokenRule {
        A_TRANSFER_ARRIVES_ONCE("redis.call('HGET', segment, field) or '0'", "'0'", "are conserved"),
        AN_ORDER_IS_DEDUCTED_ONCE("mine, 'NX', 'PX'", "mine, 'PX'", "are conserved"),
        A_LOWERED_LINE_STOPS_A_LATE_DEDUCTION(
                "if held > kept then",
                "if kept == 0 then redis.call('DEL', KEYS[2]) end if held > kept then",
                "a cart holds what its record says"),
        A_CART_IS_DECIDED_ONCE("status == ARGV[3] and attempt", "attempt", "cart");

        private final String text;
        private final String replacement;
        private final String finding;

        BrokenRule(String text, String replacement, String finding) {
            this.text = text;
            this.replacement = replacement;
            this.finding = finding;
        }
    }

    /** Every failed sweep would be logged. */
    @BeforeAll
    static void quiet() {
        LOG.setLevel(Level.ERROR);
    }

    @AfterAll
    static void loud() {
        LOG.setLevel(null);
    }

    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void unitsAreConservedAfterEveryStep() {
        Long only = Long.getLong("simulation.seed");
        Set<Object> seen = (only == null ? LongStream.rangeClosed(1, SALES) : LongStream.of(only))
                .parallel()
                .mapToObj(seed -> run(seed, UnaryOperator.identity()))
                .flatMap(List::stream)
                .map(World.Event::kind)
                .collect(Collectors.toSet());

        if (only == null) {
            assertThat(seen)
                    .containsAll(EnumSet.range(World.Fault.SLOW_MESSAGE, World.Fault.PAUSE))
                    .containsAll(List.of(DeductResult.values()))
                    .containsAll(List.of(OrderStatus.values()))
                    .contains(World.Fault.SHUTDOWN, OutcomeUnknownException.class, StoreUnavailableException.class);
        }
    }

    @Test
    void aSeedReplaysItsSaleExactly() {
        for (long seed = 1; seed <= 20; seed++) {
            assertThat(run(seed, UnaryOperator.identity())).isEqualTo(run(seed, UnaryOperator.identity()));
        }
    }

    @ParameterizedTest
    @EnumSource
    void findsARuleThatIsBrokenOnPurpose(BrokenRule rule) {
        UnaryOperator<String> edit = script -> script.replace(rule.text, rule.replacement);

        // A broken rule can fail several checks, and the seed decides which one it meets first.
        assertThat(LongStream.rangeClosed(1, SALES)
                        .mapToObj(seed -> catchThrowable(new Sale(seed, edit)::run))
                        .anyMatch(e ->
                                e instanceof AssertionError && e.getMessage().contains(rule.finding)))
                .as("a sale fails the check '%s'", rule.finding)
                .isTrue();
    }

    private static List<World.Event> run(long seed, UnaryOperator<String> edit) {
        Sale sale = new Sale(seed, edit);
        try {
            sale.run();
            return sale.events();
        } catch (AssertionError | RuntimeException e) {
            String story = sale.events().stream().map(World.Event::toString).collect(Collectors.joining("\n"));
            throw new AssertionError(
                    "%s%nReplay it with -Dtest=SaleSimulationTest -Dsimulation.seed=%d%n%s"
                            .formatted(e.getMessage(), seed, story),
                    e);
        }
    }
}
