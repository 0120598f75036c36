package io.github.distlock.internal.checkout;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.simulation.Keyspace;
import io.github.distlock.simulation.MemoryShop;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The simulation's store gives carts the same answers as Redis. */
class MemoryModelTest {
    @ParameterizedTest
    @MethodSource("io.github.distlock.internal.checkout.ModelRun#seeds")
    void agreesWithAPlainShop(long seed) {
        try (MemoryShop shop = new MemoryShop()) {
            Keyspace keys = shop.keyspace();
            Set<String> indexes = new HashSet<>();
            ModelRun run = new ModelRun(seed, id -> {
                String record = Shop.record(id);
                String index = record.substring(0, record.lastIndexOf(':'));
                indexes.add(index);
                if (keys.call("HEXISTS", record, "expires").equals(1L)) {
                    keys.call("HSET", record, "expires", "1");
                    keys.call("ZADD", index, "XX", "0", id);
                }
            });

            run.run(
                    shop.open(),
                    shop.open(),
                    () -> eventually(() -> assertThat(indexes)
                            .allMatch(index -> keys.call("EXISTS", index).equals(0L))));
        }
    }
}
