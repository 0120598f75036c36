package io.github.distlock.internal.checkout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.util.Assert;

/** The manual's recipe, with a crash at each of its steps. */
class SalesIT extends OnRedis {
    private final Set<String> provider = new HashSet<>();
    private String crash = "";

    @ParameterizedTest
    @CsvSource({
        "before authorise, false, CANCELLED",
        "after authorise, false, SOLD",
        "after authorise, true, CANCELLED",
        "before capture, true, SOLD",
        "after capture, true, SOLD"
    })
    void theUnitsTheMoneyAndTheRowAgreeAfterACrash(String step, boolean expires, String state) {
        EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
        closing(database::shutdown);
        JdbcClient jdbc = JdbcClient.create(database);
        jdbc.sql("create table sale (id varchar(64) primary key, state varchar(16), begun timestamp)")
                .update();
        App app = app();
        app.stock().create("phone", 5, StockOptions.segments(2));
        Sales sales = new Sales(app.checkout(), jdbc, new Provider());

        sales.reserve(Cart.of("o").add("phone", 2));
        provider.clear();
        crash = step;
        assertThatThrownBy(() -> sales.pay("o")).hasMessage(step);
        crash = "";
        if (expires) {
            redis.call("HSET", Shop.record("o"), "expires", 1);
        }
        sales.recover(Instant.now().plusSeconds(1));

        boolean sold = state.equals("SOLD");
        assertThat(jdbc.sql("select state from sale").query(String.class).single())
                .isEqualTo(state);
        assertThat(provider).contains(sold ? "capture" : "cancel").doesNotContain(sold ? "cancel" : "capture");
        assertThat(app.stock().remaining("phone")).isEqualTo(sold ? 3 : 5);
    }

    private final class Provider implements Sales.Payments {
        @Override
        public void authorise(String orderId) {
            take("authorise");
        }

        @Override
        public boolean isAuthorised(String orderId) {
            return provider.contains("authorise");
        }

        @Override
        public void capture(String orderId) {
            take("capture");
        }

        @Override
        public void cancel(String orderId) {
            take("cancel");
        }

        private void take(String step) {
            Assert.state(!crash.equals("before " + step), crash);
            provider.add(step);
            Assert.state(!crash.equals("after " + step), crash);
        }
    }
}
