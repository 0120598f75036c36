package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionTemplate;

/** The same decisions with no table behind them. */
class OutcomeInRedisIT extends OutcomeIT {
    @Override
    List<String> settings() {
        return List.of("distlock.idempotency.store=redis");
    }

    @Test
    void aCommitThatIsNotAnsweredMayHaveHappenedAndOneThatIsRefusedHasNot() {
        Pool pool = closing(new Pool("jdbc:h2:mem:" + UUID.randomUUID(), 1, true));
        TransactionTemplate own = new TransactionTemplate(new DataSourceTransactionManager(pool));
        Service service = app(settings(), Service.class, App.bean(TransactionTemplate.class, own))
                .get(Service.class);

        pool.loseNextCommitsReply();
        assertThatThrownBy(() -> service.bare("lost", () -> own.execute(status -> 0)))
                .isInstanceOf(TransactionException.class);
        pool.beforeNextCommit(() -> {
            throw Futures.rethrow(new SQLException("could not serialize access", "40001"));
        });
        assertThatThrownBy(() -> service.bare("refused", () -> own.execute(status -> 0)))
                .isInstanceOf(TransactionException.class);

        assertThatThrownBy(() -> service.bare("lost", () -> {})).isInstanceOf(ResultUnavailableException.class);
        assertThat(service.bare("refused", () -> {})).isEqualTo(3);
    }
}
