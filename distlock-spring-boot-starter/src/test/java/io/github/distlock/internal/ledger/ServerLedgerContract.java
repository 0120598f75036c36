package io.github.distlock.internal.ledger;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;

/** What is tested on the database servers that most users have. */
abstract class ServerLedgerContract extends LedgerContract {
    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_METHOD)
    class WhenRedisForgets extends LossContract {
        WhenRedisForgets() {
            super(ServerLedgerContract.this.mall);
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_METHOD)
    class Adopting extends AdoptionContract {
        Adopting() {
            super(ServerLedgerContract.this.mall);
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_METHOD)
    class InASale extends SaleContract {
        InASale() {
            super(ServerLedgerContract.this.mall);
        }
    }
}
