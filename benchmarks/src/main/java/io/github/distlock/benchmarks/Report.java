package io.github.distlock.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The results as Markdown tables, printed as they come. */
final class Report {
    private final StringBuilder text = new StringBuilder();

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted[sorted.length / 2];
    }

    static String range(Number least, Number most) {
        return cell(least) + "–" + cell(most);
    }

    void add(String workload, Map<String, List<Round>> results) {
        table(workload, "", "calls/s", "range", "p50, ms", "p99, ms", "sent", "run", "first client, %", "time-outs");
        results.forEach((name, rounds) -> {
            ToDoubleFunction<ToDoubleFunction<Round>> median = figure -> Round.median(rounds, figure);
            DoubleSummaryStatistics range =
                    rounds.stream().mapToDouble(Round::perSecond).summaryStatistics();
            row(
                    name,
                    Math.round(median.applyAsDouble(Round::perSecond)),
                    range(Math.round(range.getMin()), Math.round(range.getMax())),
                    median.applyAsDouble(Round::p50),
                    median.applyAsDouble(Round::p99),
                    median.applyAsDouble(Round::scripts),
                    median.applyAsDouble(Round::commands),
                    Math.round(100 * median.applyAsDouble(Round::evenShare)),
                    rounds.stream().mapToLong(Round::timeOuts).sum());
        });
    }

    void table(String title, String... columns) {
        line("\n### " + title + "\n");
        row((Object[]) columns);
        line("|---" + "|--:".repeat(columns.length - 1) + "|");
    }

    void row(Object... cells) {
        line(Stream.of(cells).map(Report::cell).collect(Collectors.joining(" | ", "| ", " |")));
    }

    void save(Path folder) throws IOException {
        Files.writeString(folder.resolve("results.md"), text);
    }

    private void line(String line) {
        System.out.println(line);
        text.append(line).append('\n');
    }

    private static String cell(Object value) {
        return value instanceof Double number
                ? String.format(Locale.ROOT, number < 10 ? "%.2f" : number < 100 ? "%.1f" : "%,.0f", number)
                : value instanceof Number whole
                        ? String.format(Locale.ROOT, "%,d", whole.longValue())
                        : value.toString();
    }
}
