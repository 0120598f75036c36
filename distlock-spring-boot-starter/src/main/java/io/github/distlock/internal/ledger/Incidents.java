package io.github.distlock.internal.ledger;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.ledger.model.Generation;
import org.springframework.core.log.LogAccessor;

/** Tells operators when Redis and the ledger have parted. */
record Incidents(Telemetry telemetry) {
    private static final LogAccessor log = new LogAccessor(Incidents.class);

    /** Why a mirror is rebuilt. */
    enum Cause {
        LOST("Redis has lost it, as after a restart, a flush or an eviction. The holds of its carts are gone"),
        OLDER("Redis has gone back to an older state, as after a crash or a failover"),
        AHEAD("the database has lost entries that Redis had seen, as after a restore from a backup");

        private final String text;

        Cause(String text) {
            this.text = text;
        }
    }

    void rebuild(Generation item, Cause cause) {
        log.warn(
                "Rebuilding " + LogText.quoted(item.item()) + " in Redis from the ledger, because " + cause.text + ".");
        telemetry.count("distlock.stock.rebuilds", Telemetry.TEMPLATE, "jdbc");
        if (cause != Cause.LOST) {
            disagreement();
        }
    }

    /** Redis has had other figures than the ledger. */
    void disagreement() {
        telemetry.count("distlock.stock.disagreements", Telemetry.TEMPLATE, "jdbc");
    }
}
