package io.github.distlock.internal.checkout;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ModelIT extends InEachShop {
    @ParameterizedTest
    @MethodSource("io.github.distlock.internal.checkout.ModelRun#seeds")
    void agreesWithAPlainShop(long seed) {
        new ModelRun(seed, shop::endHold).run(shop.one, shop.other, shop::settleAll);
    }
}
