package io.github.distlock.sample.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.distlock.sample.sellers.Seller;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Runs the sellers side by side, on a stock apart from the shop's. */
@RestController
@RequestMapping("/demo")
class RaceController {
    private static final List<String> STRATEGIES = List.of("none", "lock", "lua", "segmented", "redlock", "zookeeper");
    private static final int ON_REDIS = 4;

    private final String sku = "race-" + ProcessHandle.current().pid();
    private final Map<String, Seller> sellers;
    private volatile List<Race> races = List.of();

    record Strategy(String name, String summary, String code) {}

    RaceController(Map<String, Seller> sellers) {
        this.sellers = sellers;
    }

    /** The code comes from the sellers' own source files, which the build copies. */
    @GetMapping("/strategies")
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

    @PostMapping("/race")
    synchronized List<Race.Progress> start(
            @RequestParam @Min(1) @Max(10_000) int stock,
            @RequestParam @Min(1) @Max(20_000) int buyers,
            @RequestParam(defaultValue = "false") boolean allStores) {
        if (!races.stream().allMatch(Race::isOver)) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "A race is still running");
        }
        List<String> names = allStores ? STRATEGIES : STRATEGIES.subList(0, ON_REDIS);
        names.stream().map(this::seller).forEach(seller -> {
            seller.prepare();
            seller.reset(sku, stock);
        });
        races = names.stream()
                .map(name -> {
                    Race race = new Race(name, stock, buyers);
                    race.start(() -> seller(name).sell(sku, 1).sold());
                    return race;
                })
                .toList();
        return progress();
    }

    @GetMapping("/race")
    List<Race.Progress> progress() {
        return races.stream().map(Race::progress).toList();
    }

    private Seller seller(String name) {
        return requireNonNull(sellers.get(name));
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
