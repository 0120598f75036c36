package io.github.distlock.sample.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.sample.sellers.Seller;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Describes the sellers. The code comes from their own source files, which the build copies. */
@RestController
class StrategyController {
    /** Those that need only Redis come first. */
    static final List<String> STRATEGIES = List.of("none", "lock", "lua", "segmented", "redlock", "zookeeper");

    record Strategy(String name, String summary, String code) {}

    @GetMapping("/demo/strategies")
    List<Strategy> strategies() {
        return STRATEGIES.stream()
                .map(name -> {
                    String file = StringUtils.capitalize(name) + "Seller";
                    String script = name.equals("lua")
                            ? find("StockScripts", "(?s)\n( +@AtomicLua.*?;)\n").stripIndent() + "\n\n"
                            : "";
                    return new Strategy(
                            name,
                            find(file, "/\\*\\* (.*) \\*/"),
                            script
                                    + find(file, "(?s)@Override\n((?: +@Dist.*?)? +public Sale sell.*?\n {4}})")
                                            .stripIndent());
                })
                .toList();
    }

    private static String find(String file, String pattern) {
        try {
            String source = new ClassPathResource(file + ".java", Seller.class)
                    .getContentAsString(UTF_8)
                    .replace("\r", "");
            return Pattern.compile(pattern)
                    .matcher(source)
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
