package io.github.distlock.internal.lock.zookeeper;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.observability.StoreHealth;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Ensemble;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Server;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionTemplate;

class ZooKeeperIT extends LockStoreContract<Ensemble> {
    @Override
    protected Ensemble deploy() {
        return new Ensemble();
    }

    @Override
    protected boolean hasLeases() {
        return false;
    }

    @Override
    protected boolean hasPermits() {
        return false;
    }

    @Test
    void needsNoRedis() {
        first.locks().run(key("k"), lock -> {});
        assertThat(first.get(Redis.class).hasConnected()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/shop", "/teams/sale/locks"})
    void createsAChrootThatIsMissingAndAgainIfItIsRemoved(String chroot) throws Exception {
        try (App app = new App(deployment, "distlock.zookeeper.connect-string=" + servers() + chroot)) {
            for (int round = 0; round < 2; round++) {
                app.locks()
                        .run(
                                key("k").waitTime(ofSeconds(20)),
                                lock -> assertThat(isBusy(app, key("k"))).isTrue());
                deployment.client().delete().deletingChildrenIfNeeded().forPath(chroot);
            }
        }
    }

    @Test
    void aChrootThatWeMayNotCreateIsNamedByLocksAndByHealth() throws Exception {
        deployment.client().create().withACL(ZooDefs.Ids.READ_ACL_UNSAFE).forPath("/closed");
        try (CuratorFramework own = CuratorFrameworkFactory.newClient(servers() + "/own", new RetryForever(100));
                App closed = new App(deployment, "distlock.zookeeper.connect-string=" + servers() + "/closed/shop");
                App withOwn = new App("distlock.lock.store=zookeeper", App.bean(CuratorFramework.class, own))) {
            own.start();
            Map.of(closed, "/closed/shop", withOwn, "/own").forEach((app, chroot) -> {
                String message = "its chroot " + chroot + " does not exist";
                eventually(() -> assertThatThrownBy(() -> app.locks().run(key("k").waitTime(Duration.ZERO), lock -> {}))
                        .hasMessageContaining(message));
                eventually(() -> assertThat(new StoreHealth(app.get(LockStores.class), "zookeeper")
                                .check()
                                .details()
                                .get("error"))
                        .contains(message));
            });
        }
    }

    private String servers() {
        return Deployment.addresses(deployment.servers(), port -> port);
    }

    @Test
    void usesTheApplicationsCuratorAndLeavesItOpen() {
        try (App app =
                new App("distlock.lock.store=zookeeper", App.bean(CuratorFramework.class, deployment.client()))) {
            app.locks()
                    .run(
                            key("a/b"),
                            lock -> assertThat(isBusy(second, key("a/b"))).isTrue());
        }
        assertThat(deployment.client().getState()).isEqualTo(CuratorFrameworkState.STARTED);
    }

    @Test
    void keepsToTheNamespaceOfTheApplicationsCurator() {
        CuratorFramework curator = deployment.client().usingNamespace("shop");
        try (App app = new App("distlock.lock.store=zookeeper", App.bean(CuratorFramework.class, curator))) {
            app.locks()
                    .run(key("k"), lock -> assertThat(isBusy(second, key("k"))).isFalse());
            eventually(() -> assertThat(curator.checkExists().forPath("/distlock/lock%3Ak"))
                    .isNull());
        }
    }

    @Test
    void aLostReplyToTheReleaseIsNoLossOfTheLock() {
        try (Relay relay = new Relay(deployment.leader().port());
                App app = newApp("distlock.zookeeper.connect-string=" + relay.address())) {
            app.locks().run(key("k"), lock -> relay.loseRepliesTo(firstOnALockNode(new AtomicBoolean())));
            assertThat(relay.lostReplies()).isOne();
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        }
    }

    @Test
    void aReleaseThatIsAnsweredSessionExpiredIsALoss() throws Exception {
        try (Relay relay = new Relay(deployment.leader().port());
                CuratorFramework curator = CuratorFrameworkFactory.builder()
                        .connectString(relay.address())
                        .retryPolicy(new RetryNTimes(3, 100))
                        .ensembleTracker(false)
                        .build()) {
            curator.start();
            // On the store itself, since a holder may hear of the session's end before it releases.
            Scheduler clock = first.get(Scheduler.class);
            Owner owner = new ZooKeeperLockStore(
                            curator, false, new StoreContext(first.get(OwnerIds.class), LONG, clock))
                    .newOwner("lock:k", first.engine().request(key("k"), "test"));
            assertThat(finish(owner.acquire(clock.now(), clock.now() + LONG.toNanos())))
                    .isPresent();

            relay.stall();
            Future<Owner.Release> release = owner.release(0);

            curator.getZookeeperClient().getZooKeeper().getTestable().injectSessionExpiration();
            relay.cut();
            relay.heal();

            assertThat(finish(release)).isEqualTo(Owner.Release.NOT_HELD);
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        }
    }

    @Test
    void aReleaseThatNeverArrivedIsSentAgain() {
        try (Relay relay = new Relay(deployment.leader().port());
                App app = newApp("distlock.zookeeper.connect-string=" + relay.address())) {
            AtomicBoolean dropped = new AtomicBoolean();
            app.locks().run(key("k"), lock -> relay.loseRequests(firstOnALockNode(dropped)));
            assertThat(dropped).isTrue();
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        }
    }

    @Test
    void aLockOutlivesTheLeader() {
        Server leader = deployment.leader();
        first.locks().run(key("k"), lock -> {
            leader.kill();
            eventually(() -> lock.extend(LONG));
            eventually(() -> assertThat(isBusy(second, key("k"))).isTrue());
        });
        leader.start();
        deployment.awaitSettled();
    }

    @Test
    void aSuspendedConnectionStopsTheCommit() {
        try (Relay relay = new Relay(deployment.leader().port());
                App app = through(relay, Database.class)) {
            Database.Counter counter = app.get(Database.Counter.class);
            assertThatThrownBy(() -> app.locks()
                            .run(
                                    key("k"),
                                    lock -> app.get(TransactionTemplate.class).executeWithoutResult(transaction -> {
                                        counter.increment();
                                        relay.loseRequests(request -> true);
                                        relay.cut();
                                    })))
                    .isInstanceOf(LockLostException.class)
                    .hasMessageContaining("could not be confirmed");
            assertThat(counter.read()).isZero();
            relay.heal();
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        }
    }

    @Test
    void theHolderKnowsOfItsLossBeforeItsSessionExpires() {
        try (Relay relay = new Relay(deployment.leader().port());
                App app = through(relay, "distlock.zookeeper.session-timeout=2s")) {
            LockHandle cutOff = app.locks().acquire(key("k"));
            relay.stall();
            second.locks().run(key("k"), lock -> {
                assertThat(cutOff.isHeld()).isFalse();
                assertThat(lock.fencingToken()).isGreaterThan(cutOff.fencingToken());
            });
            relay.heal();
            cutOff.close();
        }
    }

    @Test
    void aWaiterNeverTakesTheNodeOfASessionThatItsClientHasGivenUp() throws Exception {
        try (CuratorFramework curator = CuratorFrameworkFactory.builder()
                        .connectString(deployment.leader().address())
                        .retryPolicy(new RetryNTimes(3, 100))
                        .ensembleTracker(false)
                        .build();
                App app = new App("distlock.lock.store=zookeeper", App.bean(CuratorFramework.class, curator))) {
            curator.start();
            LockHandle holder = first.locks().acquire(key("k"));
            Future<LockHandle> waiter = inThread(() -> app.locks().acquire(key("k")));
            eventually(() -> assertThat(curator.getChildren().forPath("/distlock/lock%3Ak"))
                    .hasSize(2));
            long old = curator.getZookeeperClient().getZooKeeper().getSessionId();
            curator.getZookeeperClient().getZooKeeper().getTestable().injectSessionExpiration();
            eventually(
                    () -> assertThat(curator.getZookeeperClient().getZooKeeper().getSessionId())
                            .isNotIn(0L, old));
            holder.close();
            try (LockHandle lock = finish(waiter)) {
                String node = "/distlock/lock%3Ak/"
                        + curator.getChildren().forPath("/distlock/lock%3Ak").get(0);
                assertThat(curator.checkExists().forPath(node).getEphemeralOwner())
                        .isNotEqualTo(old);
                assertThat(lock.isHeld()).isTrue();
            }
        }
    }

    private static Predicate<String> firstOnALockNode(AtomicBoolean seen) {
        return request -> request.contains("__WRIT__") && !seen.getAndSet(true);
    }

    private App through(Relay relay, Object more) {
        return newApp("distlock.zookeeper.connect-string=" + relay.address(), "distlock.lock.attempt-timeout=1s", more);
    }
}
