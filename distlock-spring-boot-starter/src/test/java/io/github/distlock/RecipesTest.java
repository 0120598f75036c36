package io.github.distlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The consumer project runs the files, and the page's shell commands. */
class RecipesTest {
    private static final Path DOCS = Path.of("../docs");
    private static final Pattern LINK_AND_CODE = Pattern.compile("(?s)\\]\\(([^)]+)\\):\n\n```(?:java|yaml)\n(.*?)```");

    @Test
    void eachBlockOfCodeIsTheFileThatItLinksToLessItsImports() throws IOException {
        String page = Files.readString(DOCS.resolve("recipes.md"));
        List<MatchResult> blocks = LINK_AND_CODE.matcher(page).results().toList();
        assertThat(blocks).isNotEmpty().hasSize(page.split("```(java|yaml)").length - 1);
        for (MatchResult block : blocks) {
            assertThat(block.group(1)).startsWith("../consumers/recipes/");
            assertThat(block.group(2))
                    .isEqualTo(Files.readString(DOCS.resolve(block.group(1)))
                            .replaceAll("(?m)^(package|import) .*\n+", ""));
        }
    }
}
