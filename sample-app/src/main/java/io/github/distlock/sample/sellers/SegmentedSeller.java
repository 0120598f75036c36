package io.github.distlock.sample.sellers;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.StockTemplate;
import java.util.UUID;
import org.springframework.stereotype.Service;

/** The ledger in the database decides each sale, and Redis turns away those who get nothing. */
@Service("segmented")
class SegmentedSeller implements Seller {
    private static final int REPEATS = 10;

    private final StockTemplate stock;
    private final StockAdmin admin;

    SegmentedSeller(StockTemplate stock, StockAdmin admin) {
        this.stock = stock;
        this.admin = admin;
    }

    @Override
    public Sale sell(String sku, int quantity) {
        StockOrder order = StockOrder.of(sku, UUID.randomUUID().toString(), quantity);
        return new Sale(deductOrRepeat(order).isSuccess(), remainingIfKnown(sku));
    }

    @Override
    public long remaining(String sku) {
        return stock.remaining(sku);
    }

    /** Redis keeps the unit of a call that got no answer for a few seconds. */
    @Override
    public long unsold(String sku) {
        StockSnapshot books = admin.snapshot(sku);
        return books.total() - books.sold();
    }

    @Override
    public void loadIfAbsent(String sku, long units) {
        stock.create(sku, units, StockOptions.segments(3));
    }

    @Override
    public void reset(String sku, long units) {
        stock.delete(sku);
        loadIfAbsent(sku, units);
    }

    /** An order deducts once, so a repeat finds out what became of one that got no answer. */
    private DeductResult deductOrRepeat(StockOrder order) {
        try {
            return stock.deduct(order);
        } catch (OutcomeUnknownException unknown) {
            for (int i = 0; i < REPEATS; i++) {
                try {
                    return stock.deduct(order);
                } catch (OutcomeUnknownException | StoreUnavailableException again) {
                    unknown.addSuppressed(again);
                }
            }
            throw unknown;
        }
    }
}
