package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** The programs that some tests need. Without one the test is skipped, unless a property insists on it. */
final class Programs {
    private Programs() {}

    /** The first of these on the PATH. */
    static File find(String property, String... names) {
        Optional<File> found = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(folder -> Stream.of(names).map(name -> new File(folder, name)))
                .filter(File::canExecute)
                .findFirst();
        assertThat(found.isPresent() || !Boolean.getBoolean(property))
                .as("%s is required, and on the PATH", names[0])
                .isTrue();
        return found.orElseGet(() -> Assumptions.abort("This test needs " + names[0] + " on the PATH"));
    }
}
