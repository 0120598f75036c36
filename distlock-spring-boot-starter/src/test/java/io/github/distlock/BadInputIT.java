package io.github.distlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Input that Redis could not tell from other input, or that has no end, is refused by every feature. */
class BadInputIT extends OnRedis {
    private static final LuaCall SCRIPT = LuaCall.source("return 1");

    @Test
    void halfASurrogatePairIsRefusedAndAWholeOneIsText() {
        App app = app(Shop.class);
        Shop shop = app.get(Shop.class);
        app.stock().create("item", 100, StockOptions.segments(1));
        app.checkout().reserve(Cart.of("sold").add("item", 9), Duration.ofHours(1));
        app.checkout().confirm("sold");
        List<Consumer<String>> uses = List.of(
                shop::locked,
                shop::once,
                shop::script,
                id -> LockOptions.key(id),
                id -> IdempotencyOptions.of(id, "key"),
                id -> app.lua().execute(SCRIPT.keys(id), int.class),
                id -> app.lua().execute(SCRIPT.requestId(id), int.class),
                id -> app.lua().execute(LuaCall.source("return #'" + id + "'"), int.class),
                id -> app.stock().create(id, 1, StockOptions.segments(1)),
                id -> app.stock().remaining(id),
                id -> app.stock().deduct(StockOrder.of("item", id, 1)),
                id -> app.stock().deduct(StockOrder.of("item", "order", 1).by(id)),
                id -> app.get(StockAdmin.class).adjust("item", 1, id),
                id -> Cart.of(id),
                id -> app.checkout().status(id),
                id -> app.checkout().refund("sold", id, "item", 1));
        for (Consumer<String> use : uses) {
            Stream.of("a?", "a\ud83d\ude00").forEach(use);
            for (String half : List.of("a\ud83d", "a\ud83e", "\ude00a")) {
                assertThatIllegalArgumentException()
                        .as("use %d", uses.indexOf(use))
                        .isThrownBy(() -> use.accept(half))
                        .withMessageContaining("half of a surrogate pair");
            }
        }
        assertThatThrownBy(() -> shop.once("a\ud83d")).isInstanceOf(InvalidIdempotencyKeyException.class);
        assertThat(app.stock().remaining("item")).isEqualTo(100 - 9 - 4 + 2 + 2);
    }

    @Test
    void aValueThatContainsItselfIsRefused() {
        App app = app(Shop.class);
        List<Object> list = new ArrayList<>();
        list.add(list);
        Object[] array = new Object[1];
        array[0] = array;
        List<Object> inMap = new ArrayList<>();
        Map<String, Object> map = Map.of("list", inMap);
        inMap.add(map);
        Object doubling = "a";
        for (int level = 0; level < 30; level++) {
            doubling = List.of(doubling, doubling);
        }
        for (Object endless : List.of(list, array, map, doubling)) {
            for (Runnable use : List.<Runnable>of(
                    () -> app.lua().execute(SCRIPT.args(endless), int.class),
                    () -> app.lua().execute(SCRIPT.keys(endless), int.class),
                    () -> app.get(Shop.class).script(endless),
                    () -> app.get(Shop.class).locked(endless))) {
                assertThatIllegalArgumentException().isThrownBy(use::run).withMessageContaining("contains itself");
            }
        }
        assertThatIllegalArgumentException().isThrownBy(() -> List.of(SCRIPT).contains(SCRIPT.args(list)));
        assertThat(app.lua().execute(LuaCall.source("return #ARGV").args(List.of(List.of(1, 2), 3)), int.class))
                .isEqualTo(3);
    }

    static class Shop {
        @DistributedLock(key = "#id")
        public void locked(Object id) {}

        @Idempotent(name = "once", key = "#id")
        public void once(String id) {}

        @AtomicLua(source = "return 1", args = "#id")
        public void script(Object id) {
            throw new UnsupportedOperationException();
        }
    }
}
