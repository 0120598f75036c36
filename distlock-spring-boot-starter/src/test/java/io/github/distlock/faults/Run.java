package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.holdsFor;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.redis.Slots;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Replicated;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** The steps of one fault run. */
final class Run {
    private final Deployment deployment;
    private final List<Client> clients;
    private final List<Workload> workloads;
    private final Random random;
    private final Faults faults;
    private final FencedSales sales;

    Run(Deployment deployment, List<Client> clients, List<Workload> workloads, Random random) {
        this.deployment = deployment;
        this.clients = clients;
        this.workloads = workloads;
        this.random = random;
        this.faults = new Faults(deployment, clients, this::hotKey, random);
        this.sales = workload(FencedSales.class).orElseThrow();
    }

    Faults faults() {
        return faults;
    }

    /** Every run starts with this, whatever its seed: the holder thaws only after another client has sold. */
    void freezeAHolderPastItsLease() {
        Client holder = clients.get(0);
        Runnable goOn = holder.catchHolding();
        holder.freeze();
        long sold = sales.progress();
        long refused = sales.refused();
        long losses = sales.losses();
        eventually(() -> assertThat(sales.progress())
                .as("sales while the holder is frozen")
                .isGreaterThan(sold));
        holder.thaw();
        goOn.run();
        eventually(() -> assertThat(sales.refused()).as("stale writes refused").isGreaterThan(refused));
        eventually(() -> assertThat(sales.losses()).as("losses reported").isGreaterThan(losses));
    }

    /** Inflicts the fault, repairs it, and waits for every workload to go on. */
    void suffer(Faults.Fault fault) throws Exception {
        System.out.println(LocalTime.now(ZoneOffset.UTC) + " " + fault.name());
        Client holder = faults.pick(clients);
        Runnable goOn = holder.catchHolding();
        Runnable repair = fault.begin().apply(holder);
        boolean holdsThroughout = random.nextBoolean();
        if (!holdsThroughout) {
            goOn.run();
        }
        holdsFor(
                ofMillis(fault.millis() == 0 ? 0 : 100 + random.nextInt(fault.millis() - 100)),
                sales::assertNoStaleWrite);
        repair.run();
        if (holdsThroughout) {
            goOn.run();
        }
        deployment.awaitSettled();
        Map<Workload, Long> before = workloads.stream().collect(Collectors.toMap(each -> each, Workload::progress));
        before.forEach((workload, progress) -> {
            clients.forEach(Client::assertWorking);
            eventually(() -> assertThat(workload.progress())
                    .as("%s go on after a %s", workload.getClass().getSimpleName(), fault.name())
                    .isGreaterThan(progress + (workload == sales ? 10 : 3)));
        });
        workload(Rooms.class).ifPresent(rooms -> rooms.nextRound((Replicated) deployment));
    }

    /** Stops the clients, checks every history, and describes them. */
    String check() {
        clients.forEach(Client::stop);
        workload(Rooms.class).ifPresent(rooms -> rooms.assertNoneLeft((Replicated) deployment));
        Set<String> excused =
                workload(Payments.class).map(Payments::locksOfTheKilled).orElse(Set.of());
        eventually(() -> assertThat(deployment.leftovers().stream()
                        .filter(name -> !name.matches(
                                        "distlock:((stock|segments|receipt|idempotent):|checkout:[^:!]*[:!]).*|lock:room:.*|"
                                                + Counts.KEY)
                                && !excused.contains(name)))
                .isEmpty());
        try (App app = new App(deployment)) {
            return workloads.stream().map(workload -> workload.check(app)).collect(Collectors.joining("; "));
        }
    }

    /** A key that a workload is using. */
    private String hotKey() {
        String item =
                "distlock:stock:item:" + workload(Orders.class).orElseThrow().item();
        Object tags = ((Replicated) deployment).masterOf(item).call("HGET", item, "tags");
        String carts = Slots.tag(1024 * random.nextInt(16));
        return faults.pick(List.of(
                "lock:stock", Counts.KEY, "{a}", "{b}", "{c}", "{d}", item, String.valueOf(tags), carts, carts));
    }

    private <T> Optional<T> workload(Class<T> type) {
        return workloads.stream().filter(type::isInstance).map(type::cast).findAny();
    }
}
