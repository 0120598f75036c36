package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.idempotency.result.Samples.Approved;
import io.github.distlock.internal.idempotency.result.Samples.Base;
import io.github.distlock.internal.idempotency.result.Samples.Built;
import io.github.distlock.internal.idempotency.result.Samples.Created;
import io.github.distlock.internal.idempotency.result.Samples.Declined;
import io.github.distlock.internal.idempotency.result.Samples.Derived;
import io.github.distlock.internal.idempotency.result.Samples.Pair;
import io.github.distlock.internal.idempotency.result.Samples.Price;
import io.github.distlock.internal.idempotency.result.Samples.Reply;
import io.github.distlock.internal.idempotency.result.Samples.Result;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.MonthDay;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.xml.datatype.DatatypeFactory;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.ThrowingFunction;

/** Seeded values of many shapes. The same seed gives an equal value. */
@SuppressWarnings("JavaUtilDate")
public final class RandomValues {

    static final List<Function<Random, Object>> PLAIN = List.of(
            RandomValues::text,
            Random::nextBoolean,
            random -> (char) ('a' + random.nextInt(26)),
            random -> (byte) random.nextInt(),
            random -> (short) random.nextInt(),
            Random::nextInt,
            random -> (long) random.nextInt(100),
            Random::nextLong,
            Random::nextFloat,
            random -> pick(random, Double.NaN, -0.0, 1e300, random.nextDouble()),
            random -> new BigInteger(90, random),
            random -> new BigDecimal(new BigInteger(70, random).multiply(BigInteger.TEN), random.nextInt(30) - 3),
            random -> new UUID(random.nextLong(), random.nextLong()),
            random -> URI.create("urn:order:" + random.nextInt()),
            random -> new File("a" + random.nextInt()),
            random -> Path.of("a", "b" + random.nextInt()),
            random -> Currency.getInstance(pick(random, "CNY", "EUR")),
            random -> Charset.forName(pick(random, "UTF-8", "ISO-8859-1")),
            random -> pick(random, Locale.CHINA, Locale.ROOT, new Locale("en_US"), Locale.forLanguageTag("zh-Hant-TW")),
            random -> time(random).toInstant(),
            random -> time(random).toLocalDate(),
            random -> time(random).toLocalTime(),
            random -> time(random).toLocalDateTime(),
            random -> time(random).toOffsetDateTime(),
            random -> time(random).toOffsetDateTime().toOffsetTime(),
            RandomValues::time,
            random -> Year.from(time(random)),
            random -> YearMonth.from(time(random)),
            random -> MonthDay.from(time(random)),
            random -> time(random).getDayOfWeek(),
            random -> time(random).getZone(),
            random -> time(random).getOffset(),
            random -> TimeZone.getTimeZone(time(random).getZone()),
            random -> Duration.ofNanos(random.nextLong()),
            random -> Period.of(random.nextInt(9), -1, 40),
            random -> Date.from(time(random).toInstant()),
            random -> Timestamp.from(time(random).toInstant()),
            random -> new java.sql.Date(random.nextInt()),
            random -> new java.sql.Time(random.nextInt()),
            RandomValues::calendar,
            random -> DatatypeFactory.newDefaultInstance()
                    .newXMLGregorianCalendar(time(random).toInstant().toString()),
            random -> text(random).getBytes(UTF_8),
            random -> text(random).toCharArray(),
            random -> ByteBuffer.wrap(text(random).getBytes(UTF_8)),
            random -> BitSet.valueOf(new long[] {random.nextLong()}),
            ThrowingFunction.of(random -> InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) random.nextInt()})),
            random -> random.ints(2).toArray(),
            random -> OptionalInt.of(random.nextInt()),
            random -> OptionalLong.empty(),
            random -> OptionalDouble.of(random.nextDouble()),
            random -> pick(random, Declined.values()));

    private RandomValues() {}

    public static Object any(Random random, int depth) {
        if (depth == 0) {
            return PLAIN.get(random.nextInt(PLAIN.size())).apply(random);
        }
        Supplier<Object> part = () -> any(random, random.nextInt(depth));
        return switch (random.nextInt(15)) {
            case 0 -> Arrays.asList(part.get(), null, part.get());
            case 1 ->
                new HashSet<>(List.of(
                        text(random), random.nextLong(), new Approved(BigDecimal.valueOf(random.nextInt(), 2))));
            case 2 -> new TreeMap<>(Map.of(random.nextInt(9), part.get(), 10 + random.nextInt(9), part.get()));
            case 3 -> Map.of(text(random), part.get());
            case 4 -> new Object[] {part.get(), part.get()};
            case 5 -> Optional.of(part.get());
            case 6 -> Map.entry(text(random), part.get());
            case 7 -> new Price(random.nextLong(100_000));
            case 8 -> Created.of(random.nextLong());
            case 9 -> Result.ok(part.get());
            case 10 -> Built.of(text(random), random.nextBoolean());
            case 11 -> new Pair<>(part.get(), part.get());
            case 12 -> derived(random, part.get());
            case 13 -> reply(random, part.get());
            default -> List.of();
        };
    }

    private static Derived derived(Random random, Object inherited) {
        Derived derived = new Derived();
        ((Base) derived).value = inherited;
        derived.value = text(random);
        derived.numbers = random.longs(2).toArray();
        return derived;
    }

    private static Reply reply(Random random, Object data) {
        Reply reply = new Reply();
        reply.remove(pick(random, "message", "nothing"));
        reply.put("data", data);
        reply.total = random.nextInt();
        return reply;
    }

    private static String text(Random random) {
        return pick(random, "", "@java.util.List", "^", "[]", "null", "\"\\\n", "秒杀😀", "12", "x" + random.nextInt());
    }

    private static ZonedDateTime time(Random random) {
        return Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000_000))
                .atZone(ZoneId.of(pick(random, "Asia/Shanghai", "Europe/Paris", "America/St_Johns")));
    }

    private static Calendar calendar(Random random) {
        Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone("Asia/Shanghai"));
        calendar.setTimeInMillis(random.nextInt());
        return calendar;
    }

    @SafeVarargs
    private static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** All that a value holds as text, with no help from the code under test. Collections go by their content. */
    public static String describe(Object value) {
        if (value == null) {
            return "null";
        } else if (value instanceof Map<?, ?> map) {
            return (value instanceof Reply reply ? "reply " + reply.total : "map") + sorted(map.entrySet());
        } else if (value instanceof Set<?> set) {
            return "set" + sorted(set);
        } else if (value instanceof List<?> list) {
            return "list" + list.stream().map(RandomValues::describe).toList();
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return describe(entry.getKey()) + "=" + describe(entry.getValue());
        } else if (value instanceof Optional<?> optional) {
            return "optional " + describe(optional.orElse(null));
        }
        return value.getClass().getName() + " " + content(value);
    }

    private static Object content(Object value) {
        if (value.getClass().isArray()) {
            return describe(Arrays.asList(ObjectUtils.toObjectArray(value)));
        } else if (value instanceof Calendar calendar) {
            return calendar.getTimeInMillis() + calendar.getTimeZone().getID();
        } else if (value instanceof TimeZone zone) {
            return zone.getID();
        } else if (value instanceof ByteBuffer buffer) {
            return UTF_8.decode(buffer.duplicate());
        } else if (value instanceof Date date) {
            return date.getTime() + " " + date;
        } else if (value instanceof Enum<?> || value.getClass().getModule().isNamed()) {
            return value;
        }
        List<String> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(value.getClass(), field -> {
            field.setAccessible(true);
            fields.add(describe(field.get(value)));
        });
        return fields;
    }

    private static List<String> sorted(Set<?> items) {
        return items.stream().map(RandomValues::describe).sorted().toList();
    }
}
