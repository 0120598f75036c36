package io.github.distlock.internal.idempotency.fingerprint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.ImmutableListMultimap;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.idempotency.result.RandomValues;
import io.github.distlock.internal.idempotency.result.Samples;
import jakarta.jms.TextMessage;
import jakarta.servlet.http.Part;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;
import javax.xml.parsers.DocumentBuilderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.context.ApplicationEvent;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.data.domain.PageRequest;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.RequestEntity;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.mock.web.MockMultipartFile;
import org.springframework.mock.web.MockPart;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.MimeType;
import org.springframework.web.bind.annotation.RequestBody;
import tools.jackson.databind.json.JsonMapper;

@SuppressWarnings({"UnusedVariable", "UnusedMethod", "serial", "JavaUtilDate"})
class FingerprintTest {

    record Deposit(int amount) {}

    record Withdraw(int amount) {}

    record Login(String getName) implements Principal {}

    /** It has three caches, and a field that its equals leaves out. */
    static final class Command {
        private final String id;
        private int amount;
        private int hash;
        private String text;
        private Integer cachedLength;

        Command(String id, int amount) {
            this.id = id;
            this.amount = amount;
        }

        int getLength() {
            if (cachedLength == null) {
                cachedLength = id.length();
            }
            return cachedLength;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Command command && id.equals(command.id);
        }

        @Override
        public int hashCode() {
            hash = hash == 0 ? id.hashCode() : hash;
            return hash;
        }

        @Override
        public String toString() {
            text = text == null ? id + amount : text;
            return text;
        }
    }

    /** Each of its fields can be worked out from the other. */
    static final class Money {
        private Long cents;
        private BigDecimal amount;

        Money(long cents) {
            this.cents = cents;
            this.amount = getAmount();
        }

        Long getCents() {
            cents = cents == null ? amount.movePointRight(2).longValue() : cents;
            return cents;
        }

        BigDecimal getAmount() {
            amount = amount == null ? BigDecimal.valueOf(cents, 2) : amount;
            return amount;
        }
    }

    /** Lazy values as Kotlin and Lombok make them, and a getter that changes a list. */
    static final class Basket {
        private final List<String> items = new ArrayList<>(List.of("phone"));
        private final kotlin.Lazy<Integer> size = kotlin.LazyKt.lazy(items::size);
        private final AtomicReference<Object> first = new AtomicReference<>();
        private List<String> all;

        public String getFirst() {
            return (String) first.updateAndGet(unset -> items.get(0));
        }

        List<String> getAll() {
            if (all == null) {
                items.add("fee");
                all = items;
            }
            return all;
        }
    }

    static final class Paid extends ApplicationEvent {
        Paid(Object order, long at) {
            super(order, java.time.Clock.fixed(Instant.ofEpochMilli(at), ZoneOffset.UTC));
        }
    }

    static final class Day extends Date {
        Day(long at) {
            super(at);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFingerprintIgnoresOrderAndScaleButNoContent(boolean format1) {
        Function<Object, String> digest = format1 ? Format1Digest::of : FingerprintTest::digest;
        assertThat(digest.apply(List.of(
                        new LinkedHashSet<>(List.of("a", "b")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)),
                        new BigDecimal("1.50"))))
                .isEqualTo(digest.apply(List.of(
                        new LinkedHashSet<>(List.of("b", "a")),
                        new TreeMap<>(Map.of(1, 2, 3, 4)).descendingMap(),
                        new BigDecimal("1.5"))));
        assertThat(Stream.of(
                                List.of("ab", "c"),
                                List.of("a", "bc"),
                                List.of("c", "ab"),
                                Arrays.asList("ab", null),
                                List.of("ab", "null"),
                                new Deposit(1),
                                new Deposit(2),
                                new ByteArrayResource(new byte[1]),
                                new byte[2],
                                Instant.EPOCH,
                                java.sql.Date.valueOf("2026-01-01"),
                                java.sql.Time.valueOf("10:00:00"))
                        .map(digest))
                .doesNotHaveDuplicates();
    }

    @Test
    void format2HasTheDocumentedLayout() {
        String amount =
                Digests.of(List.of("java.lang.Integer", "100".getBytes(java.nio.charset.StandardCharsets.UTF_16BE)));
        String deposit = Digests.of(List.of("", Deposit.class.getName(), "amount=" + amount));
        assertThat(digest(Arrays.asList(new Deposit(100), null)))
                .isEqualTo(Digests.of(List.of("list", deposit, "null")));
    }

    @Test
    void requestsThatDifferInClassOrContentDiffer() {
        Stream<Object> requests = Stream.of(
                new Deposit(100),
                new Withdraw(100),
                new Deposit(0),
                new Withdraw(0),
                1,
                1L,
                "1",
                '1',
                BigDecimal.ONE,
                TimeUnit.DAYS,
                java.time.temporal.ChronoUnit.DAYS,
                "DAYS",
                List.of(1),
                Set.of(1),
                new int[] {1},
                Optional.of(1),
                "a?",
                "a\ud800",
                new Command("a", 1),
                new Command("a", 2),
                new Money(100),
                new Money(99_900),
                ImmutableListMultimap.of("a", 1),
                ImmutableListMultimap.of("a", 2),
                new SecretKeySpec(new byte[] {1}, "AES"),
                new SecretKeySpec(new byte[] {2}, "AES"),
                capturing(1),
                capturing(2),
                new Day(1),
                new Day(2),
                new Date(1),
                Timestamp.from(Instant.ofEpochSecond(0, 1)),
                Timestamp.from(Instant.ofEpochSecond(0, 2)),
                ByteBuffer.wrap(new byte[] {1}),
                ByteBuffer.wrap(new byte[] {2}),
                TimeZone.getTimeZone("UTC"),
                TimeZone.getTimeZone("Asia/Shanghai"),
                MediaType.TEXT_PLAIN,
                MediaType.TEXT_HTML,
                PageRequest.of(1, 5),
                PageRequest.of(2, 5),
                HttpMethod.PUT,
                HttpMethod.POST,
                new IllegalStateException("a"),
                new IllegalStateException("b"),
                new Object(),
                new MockMultipartFile("f", new byte[] {1}),
                new MockMultipartFile("f", new byte[] {2}),
                new JsonMapper().readTree("{\"a\":1}"),
                new JsonMapper().readTree("{\"a\":2}"));
        assertThat(requests.map(FingerprintTest::digest)).doesNotHaveDuplicates();
    }

    @Test
    void generatedRequestsMatchExactlyWhenTheyAreEqual() {
        Map<String, String> requests = new HashMap<>();
        for (int seed = 0; seed < 5000; seed++) {
            Object request = RandomValues.any(new Random(seed * 7919L), seed % 4);
            Object twin = RandomValues.any(new Random(seed * 7919L), seed % 4);
            String described = RandomValues.describe(twin);
            Fingerprint fingerprint = Fingerprint.of(null, request);
            assertThat(Fingerprint.of(null, twin))
                    .as("seed " + seed)
                    .returns(fingerprint.digest(), Fingerprint::digest);
            assertThat(requests.computeIfAbsent(fingerprint.digest(), digest -> described))
                    .as("seed " + seed)
                    .isEqualTo(described);
        }
        assertThat(requests.values()).doesNotHaveDuplicates().hasSizeGreaterThan(3000);
    }

    @Test
    void whatAValueHasCachedDoesNotCount() {
        Command used = new Command("a", 1);
        MimeType printed = new MimeType("text", "plain", Map.of("charset", "utf-8"));
        assertThat(used.hashCode() + used.toString() + used.getLength() + printed)
                .isNotEmpty();
        assertSame(used, new Command("a", 1));
        assertSame(printed, new MimeType("text", "plain", UTF_8));
    }

    /** Its getters fill fields that are data, and one that is not. */
    static final class Purchase {
        static final AtomicInteger NUMBERS = new AtomicInteger();

        private final int price;
        private String billing = "home";
        private Integer total;
        private String number;
        private String currency;
        private String shipping;
        private List<String> lines;

        @JsonProperty
        private Integer deposit;

        Purchase(int price) {
            this.price = price;
        }

        Integer getTotal() {
            if (total == null) {
                total = 2 * price;
            }
            return total;
        }

        Integer getDeposit() {
            if (deposit == null) {
                deposit = price / 10;
            }
            return deposit;
        }

        String getNumber() {
            if (number == null) {
                number = "no" + NUMBERS.incrementAndGet();
            }
            return number;
        }

        String getCurrency() {
            if (currency == null) {
                currency = "CNY";
            }
            return currency;
        }

        String getShipping() {
            if (shipping == null) {
                shipping = billing;
            }
            return shipping;
        }

        List<String> getLines() {
            if (lines == null) {
                lines = new ArrayList<>();
            }
            return lines;
        }
    }

    @Test
    void aFingerprintDrawsNoNumber() {
        Purchase numbered = new Purchase(5);
        numbered.getNumber();
        int drawn = Purchase.NUMBERS.get();

        assertThat(digest(numbered)).isNotEqualTo(digest(new Purchase(5)));
        assertThat(Purchase.NUMBERS).hasValue(drawn);
    }

    @Test
    void whatAGetterHasComputedOrDefaultedIsLeftOutAsInStoredRecords() {
        Purchase read = new Purchase(5);
        assertThat(read.getTotal() + read.getCurrency() + read.getLines()).isEqualTo("10CNY[]");

        String stored =
                Digests.of(List.of("", Purchase.class.getName(), "billing=" + digest("home"), "price=" + digest(5)));

        assertThat(digest(read)).isEqualTo(digest(new Purchase(5))).isEqualTo(stored);
    }

    /** Jackson fills the private fields behind its getters. */
    static final class Invoice {
        private int price;
        private Integer total;
        private Integer tax;

        public int getPrice() {
            return price;
        }

        public Integer getTotal() {
            total = total == null ? Integer.valueOf(2 * price) : total;
            return total;
        }

        public Integer getTax() {
            tax = tax == null ? Integer.valueOf(price / 5) : tax;
            return tax;
        }

        static Invoice of(Map<String, Integer> body) {
            return new ObjectMapper().convertValue(body, Invoice.class);
        }
    }

    @Test
    void twoValuesThatAMapperHasPutInAComputedFieldDiffer() {
        String first = digest(Invoice.of(Map.of("price", 5, "total", 7)));

        assertThat(first).hasSize(64);
        assertThat(matches(first, Invoice.of(Map.of("price", 5, "total", 7)))).isTrue();
        assertThat(matches(first, Invoice.of(Map.of("price", 5, "total", 8)))).isFalse();
        assertThat(matches(first, Invoice.of(Map.of("price", 6, "total", 7)))).isFalse();
        assertThat(matches(first, Invoice.of(Map.of("price", 6)))).isFalse();
    }

    @Test
    void aComputedFieldThatAMapperHasFilledInOnlyOneRequestCounts() {
        String first = digest(Invoice.of(Map.of("price", 5, "total", 7)));

        assertThat(matches(first, Invoice.of(Map.of("price", 5)))).isFalse();
        assertThat(matches(first, Invoice.of(Map.of("price", 5, "tax", 7)))).isFalse();
    }

    /** Its number is drawn, and each of its prices can be worked out from the other. */
    static final class Ticket {
        static final AtomicInteger NUMBERS = new AtomicInteger();

        private String row = "a";
        private String number;
        private Integer net;
        private Integer gross;

        String getNumber() {
            number = number == null ? row + NUMBERS.incrementAndGet() : number;
            return number;
        }

        Integer getNet() {
            net = net == null ? Integer.valueOf(gross / 2) : net;
            return net;
        }

        Integer getGross() {
            gross = gross == null ? Integer.valueOf(net * 2) : gross;
            return gross;
        }

        static Ticket at(int net) {
            Ticket ticket = new Ticket();
            ReflectionTestUtils.setField(ticket, "net", net);
            assertThat(ticket.getGross()).isEqualTo(2 * net);
            return ticket;
        }
    }

    @Test
    void fieldsThatAreComputedOnlyFromEachOtherCount() {
        assertThat(digest(Ticket.at(1))).isNotEqualTo(digest(Ticket.at(2)));
    }

    @Test
    void aGetterThatJoinsAFieldToADrawnNumberIsNotCalled() {
        Ticket numbered = new Ticket();
        numbered.getNumber();
        int drawn = Ticket.NUMBERS.get();

        assertThat(digest(numbered)).isNotEqualTo(digest(new Ticket()));
        assertThat(Ticket.NUMBERS).hasValue(drawn);
    }

    @Test
    void aStoredRecordThatCountedAComputedFieldStillMatches() {
        String stored = Digests.of(List.of("", Invoice.class.getName(), "price=" + digest(5), "total=" + digest(7)));

        assertThat(matches(stored, Invoice.of(Map.of("price", 5, "total", 7)))).isTrue();
        assertThat(matches(stored, Invoice.of(Map.of("price", 5, "total", 8)))).isFalse();
    }

    @Test
    void aNullRequestMatchesOnlyItself() {
        assertThat(digest(null)).isEqualTo("null");
        assertThat(matches("null", null)).isTrue();
        assertThat(matches("null", "tea")).isFalse();
        assertThat(matches(digest("tea"), null)).isFalse();
    }

    @Test
    void aRepeatMayHaveFilledOtherCaches() {
        Invoice first = Invoice.of(Map.of("price", 5));
        Invoice repeat = Invoice.of(Map.of("price", 5));
        assertThat(first.getTotal() + repeat.getTotal() + repeat.getTax()).isEqualTo(21);

        assertSame(first, repeat);
    }

    @Test
    void whatAMapperOrTheCallerHasPutInSuchAFieldCounts() {
        Map<String, Object> given =
                Map.of("currency", "USD", "shipping", "work", "deposit", 3, "number", "no0", "lines", List.of("tea"));

        given.forEach((field, value) -> {
            Purchase bound = new Purchase(5);
            ReflectionTestUtils.setField(bound, field, value);
            assertThat(digest(bound)).as(field).isNotEqualTo(digest(new Purchase(5)));
        });
    }

    @Test
    void lazyValuesDoNotCountAndTheRequestIsLeftAsItWas() {
        Basket read = new Basket();
        assertThat(read.getFirst() + read.size.getValue()).isEqualTo("phone1");
        assertSame(read, new Basket());
        assertThat(read.items).containsExactly("phone");
    }

    @Test
    void aGraphWithEndlessPathsAsksForAnExpression() {
        List<Object[]> nodes = Stream.generate(() -> new Object[20]).limit(20).toList();
        nodes.forEach(node -> Arrays.setAll(node, nodes::get));
        assertThatThrownBy(() -> digest(nodes)).hasMessageContaining("too many cycles");
    }

    @Test
    void aMessageOrAnEntityCountsByWhatItCarries() {
        List<BiFunction<String, Integer, Object>> envelopes = List.of(
                (text, delivery) -> new GenericMessage<>(text, Map.of("delivery", delivery)),
                (text, delivery) -> List.of(new GenericMessage<>(text)),
                (text, delivery) ->
                        RequestEntity.post("/").header("X-Trace", "" + delivery).body(text),
                (text, delivery) -> MessageBuilder.withBody(text.getBytes(UTF_8))
                        .setDeliveryTag((long) delivery)
                        .build(),
                (text, delivery) -> new ConsumerRecord<>("orders", 0, delivery, "key", text),
                (text, delivery) -> new MockPart("file", text.getBytes(UTF_8)),
                (text, delivery) -> new Paid(text, delivery),
                (text, delivery) -> jms(text));
        for (BiFunction<String, Integer, Object> envelope : envelopes) {
            assertSame(envelope.apply("a", 1), envelope.apply("a", 2));
            assertThat(digest(envelope.apply("a", 1))).isNotEqualTo(digest(envelope.apply("b", 1)));
        }
    }

    @Test
    void contentThatCannotBeReadAsksForAnExpression() throws Exception {
        Object node =
                DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().newDocument();
        assertThatThrownBy(() -> digest(node)).hasMessageEndingWith("Set fingerprint");
        assertThatThrownBy(() -> digest(List.of(new ByteArrayInputStream(new byte[1]))))
                .hasMessage(
                        "The content of a java.io.ByteArrayInputStream cannot be read for a fingerprint. Set fingerprint");
    }

    @Test
    void aRecordOfFormat1IsComparedInThatFormat() {
        MimeType type = new MimeType("text", "plain");
        assertThat(Fingerprint.of(null, type).matches("", Format1Digest.of(new MimeType("text", "plain"))))
                .isTrue();
        assertThat(Fingerprint.of(null, new Deposit(1)).matches("", Format1Digest.of(new Deposit(2))))
                .isFalse();
        assertThat(Fingerprint.of(null, TimeZone.getDefault()).matches("", "")).isFalse();
    }

    @Test
    void theMachineryOfAListenerIsLeftOut() {
        Function<List<Object>, Fingerprint> listen = args -> fingerprint("listen", args);

        assertThat(listen.apply(delivery("a", "shop", 1)).digest())
                .isEqualTo(listen.apply(delivery("a", "shop", 2)).digest())
                .isNotEqualTo(listen.apply(delivery("b", "shop", 1)).digest())
                .isNotEqualTo(listen.apply(delivery("a", "other", 1)).digest());
    }

    @Test
    void aBodyOrAnUploadCountsThoughItsTypeLooksLikeMachinery() {
        Part upload = new MockPart("file", new byte[1]);
        assertThat(fingerprint("register", List.of(new Login("a"), upload, new Login("x")))
                        .digest())
                .isEqualTo(fingerprint("register", List.of(new Login("a"), upload, new Login("x")))
                        .digest())
                .isNotEqualTo(fingerprint("register", List.of(new Login("a"), upload, new Login("y")))
                        .digest())
                .isNotEqualTo(fingerprint("register", List.of(new Login("b"), upload, new Login("x")))
                        .digest())
                .isNotEqualTo(fingerprint(
                                "register", List.of(new Login("a"), new MockPart("file", new byte[2]), new Login("x")))
                        .digest());
    }

    @Test
    void aCollectionsOwnFieldsCountButNotInARecordOfFormat2() {
        Fingerprint five = Fingerprint.of("ann", new Samples.Basket(5, "tea"));

        assertThat(five.matches(
                        Fingerprint.of("ann", new Samples.Basket(5, "tea")).digest(), ""))
                .isTrue();
        assertThat(five.matches(
                        Fingerprint.of("ann", new Samples.Basket(6, "tea")).digest(), ""))
                .isFalse();
        assertThat(five.matches(
                        Fingerprint.of("ann", new Samples.Basket(0, "tea")).digest(), ""))
                .isFalse();
        assertThat(five.matches(digest(List.of("tea")), "")).isTrue();
        assertThat(five.matches(digest(List.of("rice")), "")).isFalse();
    }

    @Test
    void aRecordOfFormat2StillMatchesTheParametersThatItCounted() {
        Part upload = new MockPart("file", new byte[1]);
        String bytes = Digests.of(List.of("bytes", new byte[1]));
        String stored =
                Digests.of(List.of("list", digest(new Login("a")), Digests.of(List.of("envelope", "null", bytes))));

        assertThat(fingerprint("register", List.of(new Login("a"), upload, new Login("x")))
                        .matches(stored, ""))
                .isTrue();
        assertThat(fingerprint("register", List.of(new Login("b"), upload, new Login("x")))
                        .matches(stored, ""))
                .isFalse();
    }

    @Test
    void aSharedValueCountsAsItsCopiesDo() {
        Supplier<List<Integer>> large = () -> IntStream.range(0, 100).boxed().toList();
        List<Integer> shared = large.get();

        assertSame(List.of(shared, List.of(shared)), List.of(large.get(), List.of(large.get())));
    }

    @Test
    void format3HasTheDocumentedLayout() {
        assertThat(Fingerprint.of("ann", 5).digest())
                .isEqualTo(Digests.of(List.of(digest("ann"))).substring(0, 24) + ":"
                        + Digests.of(List.of(digest(5))).substring(0, 39));
    }

    interface Endpoints {
        void listen(
                String payload,
                @Header("tenant") String tenant,
                @Header("amqp_deliveryTag") long tag,
                @Headers Map<String, Object> headers,
                org.apache.kafka.clients.consumer.Consumer<?, ?> consumer);

        void register(@RequestBody Login user, Part photo, Principal caller);
    }

    private static List<Object> delivery(String payload, String tenant, long tag) {
        return List.of(
                payload,
                tenant,
                tag,
                new GenericMessage<>(payload).getHeaders(),
                mock(org.apache.kafka.clients.consumer.Consumer.class));
    }

    private static Fingerprint fingerprint(String name, List<Object> args) {
        return new RequestParameters(ClassUtils.getMethod(Endpoints.class, name, (Class<?>[]) null))
                .fingerprintOf(args.toArray());
    }

    private static Object capturing(int amount) {
        return new Object() {
            @Override
            public String toString() {
                return "pay " + amount;
            }
        };
    }

    private static TextMessage jms(String text) {
        return mock(TextMessage.class, call -> call.getMethod().getName().equals("getText") ? text : null);
    }

    private static void assertSame(Object first, Object second) {
        assertThat(digest(first)).isEqualTo(digest(second));
    }

    private static boolean matches(String stored, Object request) {
        return Fingerprint.of(null, request).matches(stored, "");
    }

    private static String digest(Object request) {
        return new Digest(false).of(request);
    }
}
