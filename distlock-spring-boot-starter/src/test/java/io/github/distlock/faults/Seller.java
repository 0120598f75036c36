package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.inThread;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.testing.App;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The JVM that deducts under the lock. It reaches the stock through standard input and output, which no fault cuts. */
final class Seller {
    private static final LockOptions KEY = LockOptions.key("stock").waitTime(ofSeconds(1));

    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final int index;
    private volatile boolean stopping;

    private Seller(int index) {
        this.index = index;
    }

    /** Takes a seed, pairs of a server's port and the port to reach it at, and properties. */
    public static void main(String[] args) throws IOException {
        Map<Integer, Integer> ports = Stream.of(args[1].split(","))
                .map(pair -> pair.split(":"))
                .collect(Collectors.toMap(pair -> Integer.valueOf(pair[0]), pair -> Integer.valueOf(pair[1])));
        App app = new App(App.through(ports), List.of(args).subList(2, args.length));
        List<Seller> sellers = List.of(new Seller(0), new Seller(1));
        CompletableFuture.allOf(sellers.stream()
                        .map(seller -> inThread(
                                () -> seller.sell(app.locks(), new Random(Long.parseLong(args[0]) + seller.index))))
                        .toArray(CompletableFuture<?>[]::new))
                .thenRun(app::awaitIdle)
                .whenComplete((done, failure) ->
                        System.out.println("@ - " + (failure == null ? "idle" : "failed") + " 0 " + failure));
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .map(line -> line.split(" "))
                .forEach(words -> {
                    if (words[0].equals("stop")) {
                        sellers.forEach(seller -> seller.stopping = true);
                    } else {
                        sellers.get(Integer.parseInt(words[0])).answers.add(words[1]);
                    }
                });
        System.exit(0);
    }

    private boolean sell(LockTemplate locks, Random random) {
        while (!stopping) {
            try {
                locks.run(KEY, lock -> {
                    long units = ask("enter", lock.fencingToken());
                    LockSupport.parkNanos(MILLISECONDS.toNanos(random.nextInt(20) == 0 ? 200 : random.nextInt(10)));
                    ask("write", units - 1);
                });
                ask("released", 0);
            } catch (LockLostException e) {
                ask("lost", 0);
            } catch (LockBusyException | StoreUnavailableException e) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(10));
            }
        }
        return true;
    }

    private long ask(String message, long value) {
        System.out.println("@ " + index + " " + message + " " + value);
        try {
            return Long.parseLong(answers.take());
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
