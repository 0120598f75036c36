package io.github.distlock.internal.idempotency.value;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Types;
import java.io.File;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Base64;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.xml.datatype.DatatypeFactory;
import javax.xml.datatype.XMLGregorianCalendar;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.function.ThrowingFunction;

/** A kind of value that has an exact text. The texts are stored and digested, so none of them may change. */
@SuppressWarnings("JavaUtilDate")
public record PlainValue<T>(Class<T> type, Function<T, String> writer, ThrowingFunction<String, T> reader) {
    /** A subclass comes before its superclass. */
    private static final List<PlainValue<?>> ALL = List.of(
            text(String.class, text -> text),
            text(
                    Boolean.class,
                    text -> requireNonNull(Map.of("true", true, "false", false).get(text), "true or false")),
            text(Character.class, text -> text.charAt(0)),
            text(Byte.class, Byte::valueOf),
            text(Short.class, Short::valueOf),
            text(Integer.class, Integer::valueOf),
            text(Long.class, Long::valueOf),
            text(Float.class, Float::valueOf),
            text(Double.class, Double::valueOf),
            text(BigInteger.class, BigInteger::new),
            text(BigDecimal.class, BigDecimal::new),
            text(AtomicInteger.class, text -> new AtomicInteger(Integer.parseInt(text))),
            text(AtomicLong.class, text -> new AtomicLong(Long.parseLong(text))),
            text(AtomicBoolean.class, text -> new AtomicBoolean(Boolean.parseBoolean(text))),
            text(StringBuilder.class, StringBuilder::new),
            text(UUID.class, UUID::fromString),
            text(URI.class, URI::new),
            text(URL.class, text -> new URI(text).toURL()),
            text(File.class, File::new),
            text(Path.class, Path::of),
            text(Currency.class, Currency::getInstance),
            text(Charset.class, Charset::forName),
            text(Instant.class, Instant::parse),
            text(LocalDate.class, LocalDate::parse),
            text(LocalTime.class, LocalTime::parse),
            text(LocalDateTime.class, LocalDateTime::parse),
            text(OffsetTime.class, OffsetTime::parse),
            text(OffsetDateTime.class, OffsetDateTime::parse),
            text(ZonedDateTime.class, ZonedDateTime::parse),
            text(Year.class, text -> Year.of(Integer.parseInt(text))),
            text(YearMonth.class, YearMonth::parse),
            text(MonthDay.class, MonthDay::parse),
            text(Duration.class, Duration::parse),
            text(Period.class, Period::parse),
            text(ZoneOffset.class, ZoneOffset::of),
            text(ZoneId.class, ZoneId::of),
            new PlainValue<>(
                    Timestamp.class, time -> time.toInstant().toString(), text -> Timestamp.from(Instant.parse(text))),
            text(
                    XMLGregorianCalendar.class,
                    text -> DatatypeFactory.newDefaultInstance().newXMLGregorianCalendar(text)),
            millis(Time.class, Time::new),
            millis(java.sql.Date.class, java.sql.Date::new),
            millis(Date.class, Date::new),
            new PlainValue<>(GregorianCalendar.class, PlainValue::calendarText, PlainValue::calendar),
            new PlainValue<>(
                    TimeZone.class,
                    zone -> zone instanceof SimpleTimeZone ? zone.toString() : zone.getID(),
                    TimeZone::getTimeZone),
            new PlainValue<>(Locale.class, PlainValue::localeText, PlainValue::locale),
            new PlainValue<>(
                    Pattern.class,
                    pattern -> pattern.flags() + " " + pattern,
                    text -> Pattern.compile(text.split(" ", 2)[1], Integer.parseInt(text.split(" ", 2)[0]))),
            new PlainValue<>(char[].class, String::new, String::toCharArray),
            bytes(byte[].class, bytes -> bytes, bytes -> bytes),
            bytes(ByteBuffer.class, PlainValue::remaining, ByteBuffer::wrap),
            bytes(BitSet.class, BitSet::toByteArray, BitSet::valueOf),
            bytes(InetAddress.class, InetAddress::getAddress, InetAddress::getByAddress),
            bytes(ByteArrayResource.class, ByteArrayResource::getByteArray, ByteArrayResource::new));

    private static final Function<Class<?>, Optional<PlainValue<?>>> OF_CLASS = Types.cached(type -> ALL.stream()
            .filter(plain -> plain.type == type || (Classes.isJdk(type) && plain.type.isAssignableFrom(type)))
            .findFirst());

    public static @Nullable PlainValue<?> of(Class<?> type) {
        return OF_CLASS.apply(type).orElse(null);
    }

    /** The least length of its text, or 0 for a kind that is always short. */
    public static int lengthOf(Object value) {
        if (value instanceof CharSequence text) {
            return text.length();
        } else if (value instanceof ByteBuffer buffer) {
            return buffer.remaining();
        }
        Object content = value instanceof ByteArrayResource resource ? resource.getByteArray() : value;
        return content.getClass().isArray() ? Array.getLength(content) : 0;
    }

    public String write(Object value) {
        return writer.apply(type.cast(value));
    }

    public Object read(String text) {
        return reader.apply(text);
    }

    private static <T> PlainValue<T> text(Class<T> type, ThrowingFunction<String, T> reader) {
        return new PlainValue<>(type, Object::toString, reader);
    }

    private static <T extends Date> PlainValue<T> millis(Class<T> type, Function<Long, T> reader) {
        return new PlainValue<>(type, date -> Long.toString(date.getTime()), text -> reader.apply(Long.valueOf(text)));
    }

    private static <T> PlainValue<T> bytes(
            Class<T> type, Function<T, byte[]> writer, ThrowingFunction<byte[], T> reader) {
        return new PlainValue<>(
                type,
                value -> Base64.getEncoder().encodeToString(writer.apply(value)),
                text -> reader.apply(Base64.getDecoder().decode(text)));
    }

    private static byte[] remaining(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    /** A copy is asked, since the question changes what a calendar has cached. */
    private static String calendarText(GregorianCalendar calendar) {
        return ((Calendar) calendar.clone()).getTimeInMillis() + " "
                + calendar.getTimeZone().getID();
    }

    private static GregorianCalendar calendar(String text) {
        GregorianCalendar calendar = new GregorianCalendar(TimeZone.getTimeZone(text.split(" ", 2)[1]));
        calendar.setTimeInMillis(Long.parseLong(text.split(" ", 2)[0]));
        return calendar;
    }

    /** An ill-formed locale, such as {@code new Locale("en_US")}, has no language tag. */
    private static String localeText(Locale locale) {
        return Locale.forLanguageTag(locale.toLanguageTag()).equals(locale)
                ? locale.toLanguageTag()
                : String.join(" ", locale.getLanguage(), locale.getCountry(), locale.getVariant());
    }

    private static Locale locale(String text) {
        String[] parts = text.split(" ", 3);
        return parts.length == 1 ? Locale.forLanguageTag(text) : new Locale(parts[0], parts[1], parts[2]);
    }
}
