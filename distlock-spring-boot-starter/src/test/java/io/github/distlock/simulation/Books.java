package io.github.distlock.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Reads an item's keys by their stored layout, and checks that its units add up. */
record Books(Keyspace keys, String item) {
    /** Every unit that the item was given is in a segment, between two, or held by exactly one record. */
    void assertConserved() {
        long accounted = held(key -> true);
        for (String segment : segments()) {
            assertThat(Long.parseLong(keys.hash(segment).get("units")))
                    .as("the units of %s", segment)
                    .isNotNegative();
            for (Map.Entry<String, String> field : keys.hash(segment).entrySet()) {
                int sign = field.getKey().equals("units") || field.getKey().startsWith("out:")
                        ? 1
                        : field.getKey().startsWith("in:") ? -1 : 0;
                accounted += sign * Long.parseLong(field.getValue());
            }
        }
        assertThat(accounted).as("units of %s are conserved", item).isEqualTo(given());
    }

    long given() {
        return Long.parseLong(keys.hash(segments().get(0)).get("loaded"));
    }

    /** The units of the orders, carts' lines and removals whose keys fit. */
    long held(Predicate<String> fits) {
        long held = 0;
        for (String segment : segments()) {
            for (Map.Entry<String, String> record : keys.strings(segment).entrySet()) {
                String value = record.getValue();
                boolean holds = value.contains(":") && !value.startsWith("-") && !value.endsWith(":added");
                held += holds && fits.test(record.getKey())
                        ? Long.parseLong(value.substring(0, value.indexOf(':')))
                        : 0;
            }
        }
        return held;
    }

    private List<String> segments() {
        Map<String, String> fields = keys.hash("distlock:stock:item:" + item);
        String[] tags = fields.get("tags").split(" ");
        return IntStream.range(0, tags.length)
                .mapToObj(i -> "distlock:stock:" + tags[i] + ":" + fields.get("generation") + ":" + i)
                .toList();
    }
}
