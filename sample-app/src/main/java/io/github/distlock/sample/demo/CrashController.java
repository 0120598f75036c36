package io.github.distlock.sample.demo;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.sample.sellers.FragileShop;
import io.github.distlock.sample.sellers.Seller;
import io.github.distlock.stock.StockSnapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Kills a Redis in the middle of a sale, and tells what each of two sellers has made of it. */
@RestController
class CrashController {
    private static final String SKU = "ticket";
    private static final int STOCK = 100;
    private static final int SAVED_AT = 20;
    private static final int KILLED_AT = 60;
    private static final Duration PATIENCE = Duration.ofSeconds(45);

    @PostMapping("/demo/faults/crash")
    synchronized List<String> crash() throws IOException, InterruptedException {
        try (FragileShop shop = new FragileShop()) {
            shop.open();
            Stall lua = new Stall(shop.lua());
            Stall ledger = new Stall(shop.ledger());
            lua.sellUpTo(SAVED_AT);
            ledger.sellUpTo(SAVED_AT);
            shop.saveSnapshot();
            lua.sellUpTo(KILLED_AT);
            ledger.sellUpTo(KILLED_AT);
            shop.crash();
            lua.sellUpTo(Integer.MAX_VALUE);
            ledger.sellUpTo(Integer.MAX_VALUE);
            StockSnapshot books = shop.books(SKU);
            return List.of(
                    "Each seller has %d units. Redis saves a snapshot after %d sales each. After %d it is killed, and comes back with that snapshot."
                            .formatted(STOCK, SAVED_AT, KILLED_AT),
                    "The plain Lua seller " + lua.outcome(),
                    "The ledger's seller " + ledger.outcome(),
                    "Its books: a total of %d, with %d on sale, %d held and %d sold."
                            .formatted(books.total(), books.available(), books.held(), books.sold()));
        }
    }

    /** Counts the buyers who were told that they have a unit. */
    private static final class Stall {
        private final Seller seller;
        private int sold;

        Stall(Seller seller) {
            this.seller = seller;
            seller.reset(SKU, STOCK);
        }

        /** Or until it is sold out. While Redis is away, the next buyer comes a moment later. */
        void sellUpTo(int most) throws InterruptedException {
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (sold < most) {
                try {
                    if (!seller.sell(SKU, 1).sold()) {
                        return;
                    }
                    sold++;
                } catch (StoreUnavailableException | OutcomeUnknownException e) {
                    if (System.nanoTime() > deadline) {
                        throw e;
                    }
                    Thread.sleep(50);
                }
            }
        }

        String outcome() {
            return "sells %d units, so %d came from nowhere.".formatted(sold, Math.max(0, sold - STOCK));
        }
    }
}
