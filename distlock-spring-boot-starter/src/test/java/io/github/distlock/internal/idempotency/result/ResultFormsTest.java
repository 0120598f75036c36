package io.github.distlock.internal.idempotency.result;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonManagedReference;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import io.github.distlock.internal.idempotency.result.Samples.Approved;
import io.github.distlock.internal.idempotency.result.Samples.Base;
import io.github.distlock.internal.idempotency.result.Samples.Built;
import io.github.distlock.internal.idempotency.result.Samples.Declined;
import io.github.distlock.internal.idempotency.result.Samples.Derived;
import io.github.distlock.internal.idempotency.result.Samples.Result;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.context.request.async.DeferredResult;

@SuppressWarnings({"JavaUtilDate", "JdkObsolete", "UnusedVariable", "FieldCanBeStatic", "UnnecessaryStringBuilder"})
class ResultFormsTest extends OnEachMapper {

    static class Clocked {
        private static final AtomicLong CLOCK = new AtomicLong();
        private transient String label;

        public long getTimestamp() {
            return CLOCK.incrementAndGet();
        }

        public String getLabel() {
            return label;
        }
    }

    record Doubling(long n) {
        Doubling {
            n *= 2;
        }
    }

    static class Node {
        public String name = "node";
        public Node parent;
        public final List<Node> children = new ArrayList<>();
    }

    static final class Singleton {
        static final Singleton INSTANCE = new Singleton();
    }

    static class Order {
        @JsonManagedReference
        public Set<Line> lines = new LinkedHashSet<>();

        public long id;
    }

    static class Line {
        @JsonBackReference
        public Order order;

        public int number;

        @Override
        public boolean equals(Object other) {
            return other instanceof Line line && line.number == number;
        }

        @Override
        public int hashCode() {
            return number;
        }
    }

    record Tags(Set<String> tags, @JsonProperty("amount") long amt) {}

    record RenamedTags(Set<String> tags, long amount) {}

    static class Gained {
        public List<String> tags = List.of("default");
        public int count;
    }

    @Test
    void whatJsonGivesBackIsStoredAsJsonAlone() throws IOException {
        Built receipt = Built.of("a", false);
        for (Object value : List.of(
                "text", 5, new Approved(new BigDecimal("1.10")), UUID.randomUUID(), Declined.FUNDS, Instant.now())) {
            StoredResult stored = forms(value.getClass()).write(value);
            assertThat(stored.fields()).isNull();
            assertThat(text(stored.json())).isEqualTo(mapper.body(value));
        }
        assertThat(forms(Object.class).write(receipt).json())
                .as("JSON that would give a map")
                .isNull();
    }

    @Test
    void fieldsHaveTheDocumentedLayout() throws IOException {
        ResultForms forms = forms(new ParameterizedTypeReference<Result<Map<String, Object>>>() {});
        String layout =
                "{\"code\":\"200\",\"data\":[[\"paid\",{\"@java.util.List\":[{\"@java.math.BigDecimal\":\"1.10\"},null]}]]}";
        Map<String, Object> data = Map.of("paid", Arrays.asList(new BigDecimal("1.10"), null));
        assertThat(text(forms.write(Result.ok(data)).fields())).isEqualTo(layout);
        assertThat(((Result<?>) forms.read(fields(layout))).getData()).isEqualTo(data);
    }

    @Test
    void theJdksValuesComeBackExactlyAsTheirOwnTypeAndAsObject() throws IOException {
        Random random = new Random(1);
        for (Function<Random, Object> kind : RandomValues.PLAIN) {
            Object value = kind.apply(random);
            assertThat(repeat(value, forms(Object.class))).isEqualTo(value).hasSameClassAs(value);
            assertThat(repeat(value, forms(value.getClass()))).isEqualTo(value).hasSameClassAs(value);
        }
    }

    @Test
    void valuesWithNoEqualsComeBackToo() throws IOException {
        for (Object value : List.of(
                new AtomicLong(5),
                new AtomicInteger(5),
                new AtomicBoolean(true),
                new StringBuilder("a"),
                new AtomicReference<>(1L),
                Pattern.compile("a b", Pattern.DOTALL))) {
            assertThat(repeat(value, forms(Object.class))).hasSameClassAs(value).hasToString(value.toString());
        }
    }

    @Test
    void aCollectionComesBackAsItsDeclaredType() throws IOException {
        MultiValueMap<String, Long> multi = new LinkedMultiValueMap<>(Map.of("a", List.of(1L)));
        assertThat(inResult(multi, new ParameterizedTypeReference<>() {}))
                .isEqualTo(multi)
                .isInstanceOf(MultiValueMap.class);
        EnumMap<DayOfWeek, Set<Declined>> days = new EnumMap<>(Map.of(DayOfWeek.MONDAY, EnumSet.of(Declined.FRAUD)));
        assertThat(inResult(days, new ParameterizedTypeReference<>() {}))
                .isEqualTo(days)
                .isInstanceOf(EnumMap.class);
        SortedSet<Long> sorted = new TreeSet<>(Set.of(2L, 1L));
        assertThat(inResult(sorted, new ParameterizedTypeReference<>() {}).first())
                .isEqualTo(1L);
        Deque<Long> queue = new ArrayDeque<>(List.of(2L, 1L));
        assertThat(inResult(queue, new ParameterizedTypeReference<>() {})).containsExactly(2L, 1L);
        ImmutableList<Long> fixed = ImmutableList.of(2L, 1L);
        assertThat(inResult(fixed, new ParameterizedTypeReference<>() {}).reverse())
                .containsExactly(1L, 2L);
        Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
        row.put("AT", new Timestamp(5));
        assertThat(inResult(row, new ParameterizedTypeReference<>() {})).isEqualTo(Map.of("AT", new Timestamp(5)));
    }

    @Test
    void aComparatorsOrderIsKeptOrRefused() throws IOException {
        SortedSet<String> reversed = new TreeSet<>(Comparator.reverseOrder());
        reversed.addAll(List.of("a", "b", "c"));
        assertThat(repeat(reversed, forms(new ParameterizedTypeReference<Set<String>>() {})))
                .hasToString("[c, b, a]");
        assertThatThrownBy(() -> forms(new ParameterizedTypeReference<SortedSet<String>>() {})
                        .write(reversed))
                .isInstanceOf(UnstorableException.class);
    }

    @Test
    void springsTypesComeBack() throws IOException {
        Page<HttpMethod> page = new PageImpl<>(
                List.of(HttpMethod.PUT), PageRequest.of(2, 1, Sort.by("id").descending()), 9);
        assertThat(inResult(page, new ParameterizedTypeReference<>() {})).isEqualTo(page);
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "sold out");
        problem.setProperty("left", 0L);
        for (Object value :
                List.of(problem, MediaType.parseMediaType("text/plain;charset=UTF-8"), HttpStatus.CREATED)) {
            assertThat(repeat(value, forms(value.getClass()))).isEqualTo(value);
        }
        assertThat(repeat(ResponseEntity.of(problem).build(), forms(ResponseEntity.class)))
                .extracting("body")
                .isEqualTo(problem);
        ResponseEntity<?> file = ResponseEntity.ok(new ByteArrayResource(new byte[] {1}));
        assertThat(repeat(file, forms(ResponseEntity.class))).isEqualTo(file);
    }

    @Test
    void aSetKeepsItsOrderAndItsItemsTheirBackReferences() throws IOException {
        Order order = new Order();
        for (int number : List.of(3, 1, 2)) {
            Line line = new Line();
            line.number = number;
            line.order = order;
            order.lines.add(line);
        }
        assertThat(forms(Order.class).write(order).json()).isNull();
        Order copy = (Order) repeat(order, forms(Order.class));
        assertThat(copy.lines).containsExactlyElementsOf(order.lines).allMatch(line -> line.order == copy);
    }

    @Test
    void jsonOutlivesARenamedField() throws IOException {
        StoredResult stored = forms(Tags.class).write(new Tags(new HashSet<>(Set.of("a", "b")), 1999));
        assertThat(forms(RenamedTags.class).read(stored)).isEqualTo(new RenamedTags(Set.of("a", "b"), 1999));
    }

    @Test
    void aCopyThatWouldDifferIsRefused() {
        assertThatThrownBy(() -> forms(Doubling.class).write(new Doubling(1)))
                .hasMessageContaining("a constructor changes its values");
        Derived derived = new Derived();
        derived.value = "only the subclass has this";
        ((Base) derived).value = Thread.State.class;
        assertThatThrownBy(() -> forms(Base.class).write(derived)).hasMessageContaining("java.lang.Class");
    }

    @Test
    void aGetterForTheTimeAndATransientPropertyDoNoHarm() throws IOException {
        Clocked clocked = new Clocked();
        clocked.label = "shown";
        assertThat(((Clocked) repeat(clocked, forms(Object.class))).label).isEqualTo("shown");
    }

    @Test
    void cyclesAndSingletonsComeBack() throws IOException {
        Node child = new Node();
        child.parent = new Node();
        child.parent.children.add(child);
        Node copy = (Node) repeat(child, forms(Node.class));
        assertThat(copy.parent.children).containsExactly(copy);
        assertThat(repeat(Singleton.INSTANCE, forms(Object.class))).isSameAs(Singleton.INSTANCE);
    }

    @Test
    void whereTheFieldsCannotBeKeptJsonThatRewritesItselfIsReplayed() throws IOException {
        assertThat(repeat(
                        Map.of("status", HttpMethod.class, "series", HttpStatus.Series.SUCCESSFUL),
                        forms(Object.class)))
                .isEqualTo(Map.of("status", HttpMethod.class.getName(), "series", "SUCCESSFUL"));
    }

    @Test
    void whatCanBeReadOnlyOnceIsLeftForTheFirstCaller() throws IOException {
        InputStreamResource download = new InputStreamResource(new ByteArrayInputStream(new byte[3]));
        Iterator<Integer> items = List.of(1).iterator();
        for (Object value : List.of(ResponseEntity.ok(download), Result.ok(items), new DeferredResult<>())) {
            assertThatThrownBy(() -> forms(Object.class).write(value)).isInstanceOf(UnstorableException.class);
        }
        assertThat(download.contentLength()).isEqualTo(3);
        assertThat(items).hasNext();
    }

    @Test
    void bootsPackagesAndThoseBelowThemAreTheApplications() throws IOException {
        Sort sort = Sort.by("id");
        ResultForms own = mapper.results("org.springframework.data").formsOf(Object.class, getClass());
        StoredResult stored = own.write(sort);
        assertThat(own.read(stored)).isEqualTo(sort);
        ResultForms prefixOnly = mapper.results("org.springframework.dat").formsOf(Object.class, getClass());
        assertThatThrownBy(() -> prefixOnly.read(stored)).hasMessageContaining("Sort is not allowed");
    }

    @Test
    void aNewFieldGetsItsInitialValue() throws IOException {
        Gained gained = (Gained) forms(Gained.class).read(fields("{}"));
        assertThat(gained.tags).containsExactly("default");
    }

    @Test
    void aRemovedFieldIsNotRead() throws IOException {
        String stored = "{\"tags\":[],\"count\":\"2\",\"removed\":{\"@no.such.Class\":{}}}";

        assertThat(((Gained) forms(Gained.class).read(fields(stored))).count).isEqualTo(2);
    }

    @Test
    void aCollectionKeepsItsOwnFields() throws IOException {
        Samples.Basket copy = (Samples.Basket) repeat(new Samples.Basket(5, "tea"), forms(Samples.Basket.class));

        assertThat(copy).containsExactly("tea");
        assertThat(copy.amount).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({
        "java.lang.Object, java.lang.ProcessBuilder",
        "java.lang.Object, org.springframework.context.support.GenericApplicationContext",
        "java.lang.Object, [Lorg.springframework.context.support.GenericApplicationContext;",
        "java.lang.Object, io.github.distlock.internal.idempotency.Work",
        "java.lang.Object, no.such.Class",
        "java.io.Serializable, org.springframework.util.unit.DataSize",
        "java.lang.Comparable, org.springframework.http.HttpMethod",
        "java.util.Map, org.springframework.ui.ModelMap",
        "java.lang.Exception, org.springframework.beans.FatalBeanException",
        "org.springframework.data.domain.Page, io.github.distlock.internal.idempotency.result.Samples$Base"
    })
    void storedFieldsCannotChooseAClass(Class<?> declared, String named) {
        assertThatThrownBy(() -> forms(declared).read(fields("{\"@" + named + "\":{}}")))
                .isInstanceOf(UnstorableException.class)
                .hasMessageMatching(".*(is not allowed for a|does not exist).*");
    }

    private <T> T inResult(T data, ParameterizedTypeReference<Result<T>> type) throws IOException {
        @SuppressWarnings("unchecked")
        Result<T> copy = (Result<T>) repeat(Result.ok(data), forms(type));
        assertThat(mapper.body(copy)).isEqualTo(mapper.body(Result.ok(data)));
        return copy.getData();
    }
}
