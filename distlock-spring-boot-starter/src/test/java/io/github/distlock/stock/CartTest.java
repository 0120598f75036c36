package io.github.distlock.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;

class CartTest {
    private final Cart cart = Cart.of("o").add("phone", 1);

    @Test
    void isAValueInWhichAnItemThatIsAddedTwiceHasOneLine() {
        Cart more = cart.add("case", 2).add("phone", 3).by("ann");
        assertThat(more.lines()).containsExactly(Map.entry("phone", 4L), Map.entry("case", 2L));
        assertThat(more).isEqualTo(Cart.of("o").by("ann").add("case", 2).add("phone", 4));
        assertThat(cart.lines()).isEqualTo(Map.of("phone", 1L));
    }

    @Test
    void namesWhatIsWrong() {
        Map.<String, ThrowableAssert.ThrowingCallable>of(
                        "at least 1, not 0", () -> cart.add("phone", 0),
                        "at least 1, not -1", () -> cart.add("phone", -1),
                        "add up to too much", () -> cart.add("phone", Long.MAX_VALUE),
                        "orderId must not be blank", () -> Cart.of(null),
                        "buyer must not be blank", () -> cart.by(null),
                        "item must not be blank", () -> cart.add(null, 1),
                        "item has half", () -> cart.add("\udc00", 1),
                        "at most 100 lines",
                                () -> IntStream.range(0, 100)
                                        .boxed()
                                        .reduce(cart, (full, i) -> full.add("item" + i, 1), (a, b) -> a))
                .forEach((cause, call) ->
                        assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(cause));
    }
}
