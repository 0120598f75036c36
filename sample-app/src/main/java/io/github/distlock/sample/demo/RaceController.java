package io.github.distlock.sample.demo;

import static java.util.Objects.requireNonNull;

import io.github.distlock.sample.sellers.Seller;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import java.util.List;
import java.util.Map;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Runs the sellers side by side, on a stock apart from the shop's. There is one race at a time, which every client sees. */
@RestController
@RequestMapping("/demo/race")
class RaceController {
    private static final int ON_REDIS = 4;

    private final String sku = "race-" + ProcessHandle.current().pid();
    private final Map<String, Seller> sellers;
    private volatile List<Race> races = List.of();

    RaceController(Map<String, Seller> sellers) {
        this.sellers = sellers;
    }

    /** Answers once the servers are up and the buyers are let in. */
    @PostMapping
    List<Race.Progress> start(
            @RequestParam @Min(1) @Max(10_000) int stock,
            @RequestParam @Min(1) @Max(20_000) int buyers,
            @RequestParam(defaultValue = "false") boolean allStores) {
        List<Race> next = StrategyController.STRATEGIES.stream()
                .limit(allStores ? Long.MAX_VALUE : ON_REDIS)
                .map(name -> new Race(name, requireNonNull(sellers.get(name)), sku, stock, buyers))
                .toList();
        announce(next);
        try {
            next.forEach(Race::prepare);
        } catch (RuntimeException e) {
            next.forEach(Race::abandon);
            throw e;
        }
        next.forEach(Race::start);
        return progress();
    }

    @GetMapping
    List<Race.Progress> progress() {
        return races.stream().map(Race::progress).toList();
    }

    @DeleteMapping
    List<Race.Progress> stop() {
        stopAll();
        return progress();
    }

    @EventListener(ContextClosedEvent.class)
    void stopAll() {
        races.forEach(Race::stop);
    }

    private synchronized void announce(List<Race> next) {
        if (!races.stream().allMatch(Race::isOver)) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "A race is still running");
        }
        races = next;
    }
}
