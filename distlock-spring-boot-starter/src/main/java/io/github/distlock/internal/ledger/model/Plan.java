package io.github.distlock.internal.ledger.model;

import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;

/**
 * The guards that one entry goes to. They are written in ascending order, so two entries never deadlock.
 *
 * @param changes what it adds to each guard
 */
public record Plan(SortedMap<Integer, Long> changes) {
    /** From the text of {@link #toString}. */
    public static Plan parse(String text) {
        SortedMap<Integer, Long> changes = new TreeMap<>();
        for (String change : StringUtils.commaDelimitedListToStringArray(text)) {
            String[] parts = change.split(":", 2);
            changes.put(Integer.valueOf(parts[0]), Long.valueOf(parts[1]));
        }
        return new Plan(changes);
    }

    /** As the scripts read it. */
    @Override
    public String toString() {
        return changes.entrySet().stream()
                .map(change -> change.getKey() + ":" + change.getValue())
                .collect(Collectors.joining(","));
    }
}
