package io.github.distlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The consumer projects run the manual's code and commands. This keeps the pages in step with them, and with the source. */
class ManualTest {
    private static final Path DOCS = Path.of("../docs");
    private static final Path SOURCE = Path.of("src/main/java");
    private static final String BLOCK = "(?s)```\\w+\n(.*?)```";

    static Stream<Path> pages() throws IOException {
        return Stream.concat(
                files(DOCS, ".md").stream(),
                Stream.of("README.md", "README.zh-CN.md", "CHANGELOG.md", "sample-app/README.md")
                        .map(DOCS::resolveSibling));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void eachLinkLeadsToAFileAndAHeading(Path page) {
        for (MatchResult link : find("\\]\\((?!https?:)([^)#]*)(?:#([^)]+))?\\)", read(page))) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) != null) {
                assertThat(find("(?m)^#+ (.*)", read(target)))
                        .as("the headings of %s", target)
                        .map(heading -> anchor(heading.group(1)))
                        .contains(link.group(2));
            }
        }
    }

    @Test
    void eachProgramIsAWholeFileOfAConsumerProject() throws IOException {
        for (Path page : files(DOCS, ".md")) {
            List<MatchResult> blocks = find("\\]\\((\\.\\./consumers/[^)]+)\\)[:：]\n\n" + BLOCK, read(page));
            assertThat(blocks.stream().filter(block -> block.group(1).matches(".*\\.(java|yml)")))
                    .as("the linked programs of %s", page)
                    .hasSameSizeAs(find("(?m)^```(java|yaml)", read(page)));
            blocks.forEach(block -> assertThat(block.group(2)).isEqualTo(read(page.resolveSibling(block.group(1)))));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"README.md", "README.zh-CN.md"})
    void theReadmeSellsAsTheTutorialDoes(String name) {
        String sale = find("(?s)```java\n(.*?)```", read(DOCS.resolveSibling(name)))
                .get(0)
                .group(1);

        assertThat(read(DOCS.resolve("tutorial.md")))
                .containsSubsequence(sale.lines()
                        .map(line -> line.replaceAll("//.*", "").strip())
                        .filter(line -> !line.isEmpty())
                        .toList());
    }

    @Test
    void theChineseTutorialHasTheSameCodeAndCommands() {
        assertThat(find(BLOCK, read(DOCS.resolve("tutorial.zh-CN.md"))))
                .map(MatchResult::group)
                .containsExactlyElementsOf(find(BLOCK, read(DOCS.resolve("tutorial.md"))).stream()
                        .map(MatchResult::group)
                        .toList());
    }

    @Test
    void theErrorsPageHasEachPublicException() throws IOException {
        assertThat(files(SOURCE, "Exception.java"))
                .filteredOn(file -> !file.toString().contains("internal"))
                .isNotEmpty()
                .allSatisfy(file -> assertThat(read(DOCS.resolve("errors.md")))
                        .contains("| `" + file.getFileName().toString().replace(".java", "`")));
    }

    @Test
    void theErrorsPageQuotesOnlyMessagesThatExist() throws IOException {
        List<String> source = joinedSource();

        assertThat(quotedMessages())
                .isNotEmpty()
                .filteredOn(words -> source.stream().noneMatch(file -> file.contains(words)))
                .isEmpty();
    }

    /** A place that only passes a refusal on has no text of its own to speak of, and is left out. */
    @Test
    void theErrorsPageQuotesEachRefusal() throws IOException {
        List<String> quoted = quotedMessages();

        assertThat(joinedSource())
                .flatMap(file -> find("(?s)(?:new SetupException|refuseIf)\\((?:[^\";]*?\"[^\"]{20}).*?\\);\n", file))
                .map(MatchResult::group)
                .isNotEmpty()
                .filteredOn(refusal -> quoted.stream().noneMatch(refusal::contains))
                .isEmpty();
    }

    /** What stands in quotes in the first column. */
    private static List<String> quotedMessages() {
        return find("(?m)^\\|[^|]*", read(DOCS.resolve("errors.md"))).stream()
                .flatMap(cell -> find("\"([^\"]+)\"", cell.group()).stream())
                .map(quote -> quote.group(1))
                .toList();
    }

    /** Each file, with the text that the formatter has split over lines in one piece. */
    private static List<String> joinedSource() throws IOException {
        return files(SOURCE, ".java").stream()
                .map(file -> read(file).replaceAll("\"\\s+\\+ \"", ""))
                .toList();
    }

    private static String anchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\d -]", "").replace(' ', '-');
    }

    private static List<MatchResult> find(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results().toList();
    }

    private static List<Path> files(Path folder, String ending) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.toString().endsWith(ending)).toList();
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
