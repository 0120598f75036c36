package io.github.distlock.internal.idempotency.result;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.result.Samples.Result;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.ResolvableType;

class ResultPropertyTest {

    @ParameterizedTest
    @EnumSource(Mappers.class)
    void everyStoredFormGivesAnEqualValueAndARepeatTheSameBody(Mappers mapper) throws IOException {
        Results byDefault = mapper.results();
        Results withHidden = mapper.results(true);
        int asJson = 0;
        for (int seed = 0; seed < 2000; seed++) {
            Random random = new Random(seed * 7919L);
            Object value = RandomValues.any(random, seed % 4);
            ResolvableType type = declaredFor(value, random);
            if (random.nextBoolean()) {
                value = Result.ok(value);
                type = ResolvableType.forClassWithGenerics(Result.class, type);
            }
            String expected = RandomValues.describe(value);
            String where = "seed " + seed + ", " + type.getType().getTypeName() + ": " + expected;
            // Only this class has a field that the mapper does not write, unless that can write nothing of the value.
            Results results = expected.contains(Samples.Derived.class.getName()) || mapper.body(value) == null
                    ? withHidden
                    : byDefault;
            ResultForms forms = results.formsOf(type.getType(), getClass());
            Object written = value;
            StoredResult stored =
                    org.junit.jupiter.api.Assertions.assertDoesNotThrow(() -> forms.write(written), where);

            Object repeat = forms.read(stored);
            assertThat(RandomValues.describe(repeat)).as(where).isEqualTo(expected);
            assertThat(mapper.body(repeat)).as(where).isEqualTo(mapper.body(value));
            assertThat(stored.json() == null).as(where).isNotEqualTo(stored.fields() == null);
            asJson += stored.json() == null ? 0 : 1;
        }
        assertThat(asJson).as("results that are stored as JSON").isBetween(100, 1900);
    }

    /** Object, or any public class or interface that a method could declare for the value. */
    private static ResolvableType declaredFor(Object value, Random random) {
        List<Class<?>> types = Types.hierarchy(value.getClass())
                .filter(type -> Modifier.isPublic(type.getModifiers())
                        && type.getModule().isExported(type.getPackageName()))
                // A collection goes by its content, so it comes back without the marker interfaces of its class.
                .filter(type -> !(value instanceof Collection<?>
                                || value instanceof Map<?, ?>
                                || value instanceof Map.Entry<?, ?>)
                        || !type.getName().matches(".*(Cloneable|RandomAccess|Abstract.*)"))
                .toList();
        return ResolvableType.forClass(
                random.nextInt(3) == 0
                        ? Object.class
                        : types.get(random.nextBoolean() ? 0 : random.nextInt(types.size())));
    }
}
