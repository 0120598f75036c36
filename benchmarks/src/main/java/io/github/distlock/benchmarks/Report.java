package io.github.distlock.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The results as Markdown tables, printed as they come, and as a chart. */
final class Report {
    private final StringBuilder text = new StringBuilder();
    private final Map<String, Map<String, Double>> throughput = new LinkedHashMap<>();

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted[sorted.length / 2];
    }

    static String range(Number least, Number most) {
        return cell(least) + "–" + cell(most);
    }

    void add(String workload, Map<String, List<Round>> results) {
        table(workload, "", "calls/s", "range", "p50, ms", "p99, ms", "sent", "run", "first client, %", "time-outs");
        Map<String, Double> medians = new LinkedHashMap<>();
        results.forEach((name, rounds) -> {
            ToDoubleFunction<ToDoubleFunction<Round>> median = figure -> Round.median(rounds, figure);
            DoubleSummaryStatistics range =
                    rounds.stream().mapToDouble(Round::perSecond).summaryStatistics();
            medians.put(name, median.applyAsDouble(Round::perSecond));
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
        if (medians.containsKey("distlock")) {
            throughput.put(workload, medians);
        }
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
        Files.writeString(folder.resolve("chart.svg"), chart());
    }

    /** Each workload has a scale of its own. */
    private String chart() {
        StringBuilder shapes = new StringBuilder();
        int y = 0;
        for (Map.Entry<String, Map<String, Double>> workload : throughput.entrySet()) {
            y += 30;
            shapes.append(
                    "<text x='10' y='%d' font-weight='bold'>%s (calls/s)</text>\n".formatted(y, workload.getKey()));
            double most = Collections.max(workload.getValue().values());
            for (Map.Entry<String, Double> bar : workload.getValue().entrySet()) {
                y += 18;
                long width = Math.round(440 * bar.getValue() / most);
                shapes.append(
                        "<text x='200' y='%d' text-anchor='end'>%s</text><rect x='208' y='%d' width='%d' height='14' fill='%s'/><text x='%d' y='%d'>%s</text>\n"
                                .formatted(
                                        y,
                                        bar.getKey(),
                                        y - 11,
                                        width,
                                        bar.getKey().startsWith("distlock") ? "#1d5fd1" : "#aab2be",
                                        214 + width,
                                        y,
                                        cell(Math.round(bar.getValue()))));
            }
        }
        return "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='%d' font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n%s</svg>\n"
                .formatted(y + 16, shapes);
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
