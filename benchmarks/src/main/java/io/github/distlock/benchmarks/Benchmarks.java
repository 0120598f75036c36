package io.github.distlock.benchmarks;

import java.nio.file.Path;

/** Runs the named suites, and writes {@code results.md} to {@code target}. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] suites) throws Exception {
        Report report = new Report();
        for (String suite : suites) {
            try (Bench bench = new Bench(report)) {
                switch (suite) {
                    case "purchase" -> new PurchaseSuite(bench).run();
                    case "overload" -> new OverloadSuite(bench).run();
                    case "network" -> new NetworkSuite(bench).run();
                    case "cpu" -> new CpuSuite(bench).run();
                    case "scale" -> new ScaleSuite(bench).run();
                    case "locks" -> new LockSuite(bench).run();
                    case "scripts" -> new ScriptSuite(bench).run();
                    case "stock" -> new StockSuite(bench).run();
                    case "checkout" -> new CheckoutSuite(bench).run();
                    case "backlog" -> new BacklogSuite(bench).run();
                    case "stores" -> new LockSuite(bench).compareStores();
                    case "replicas" -> new ReplicaSuite(bench).run();
                    case "growth" -> new GrowthSuite(bench).run();
                    case "database" -> new DatabaseSuite(bench).run();
                    case "leaders" -> new LeaderSuite(bench).run();
                    case "ledger" -> new LedgerSuite(bench).run();
                    default -> throw new IllegalArgumentException("No suite " + suite);
                }
            }
        }
        report.save(Path.of("target"));
        System.exit(0);
    }
}
