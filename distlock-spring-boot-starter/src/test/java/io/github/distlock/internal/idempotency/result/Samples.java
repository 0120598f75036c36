package io.github.distlock.internal.idempotency.result;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.put;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.AbstractList;
import java.util.HashMap;
import java.util.List;

/** Result types as teams write them. */
public final class Samples {
    private Samples() {}

    /** Its mapper writes units and reads cents. */
    public record Price(
            @com.fasterxml.jackson.databind.annotation.JsonSerialize(using = Units2.class)
            @tools.jackson.databind.annotation.JsonSerialize(using = Units3.class)
            Long cents) {}

    public static final class Units2 extends com.fasterxml.jackson.databind.JsonSerializer<Long> {
        @Override
        public void serialize(
                Long cents,
                com.fasterxml.jackson.core.JsonGenerator out,
                com.fasterxml.jackson.databind.SerializerProvider all)
                throws IOException {
            out.writeNumber(BigDecimal.valueOf(cents, 2));
        }
    }

    public static final class Units3 extends tools.jackson.databind.ValueSerializer<Long> {
        @Override
        public void serialize(
                Long cents, tools.jackson.core.JsonGenerator out, tools.jackson.databind.SerializationContext all) {
            out.writeNumber(BigDecimal.valueOf(cents, 2));
        }
    }

    public static class Created {
        @JsonProperty(access = JsonProperty.Access.READ_ONLY)
        public Long id;

        public static Created of(long id) {
            Created created = new Created();
            created.id = id;
            return created;
        }
    }

    public static final class Result<T> {
        private final int code;
        private final T data;

        private Result(int status, T content) {
            this.code = status;
            this.data = content;
        }

        public static <T> Result<T> ok(T data) {
            return new Result<>(200, data);
        }

        public int getCode() {
            return code;
        }

        public T getData() {
            return data;
        }

        public boolean isSuccess() {
            return code == 200;
        }
    }

    /** What Lombok makes of {@code @Data @Builder}: its one constructor is package-private. */
    public static class Built {
        private String name;
        private boolean isPaid;

        Built(String name, boolean isPaid) {
            this.name = name;
            this.isPaid = isPaid;
        }

        public static Built of(String name, boolean paid) {
            return new Built(name, paid);
        }

        public String getName() {
            return name;
        }

        public void setName(String name) {
            this.name = name;
        }

        public boolean isPaid() {
            return isPaid;
        }

        public void setPaid(boolean paid) {
            isPaid = paid;
        }
    }

    public sealed interface Decision {}

    public record Approved(BigDecimal amount) implements Decision {}

    public record Pair<A, B>(A first, B second) implements Decision {}

    public enum Declined implements Decision {
        FUNDS,
        FRAUD {
            @Override
            public String toString() {
                return "call us";
            }
        }
    }

    public static class Base {
        public Object value;
    }

    /** It hides a field of its superclass. */
    @SuppressWarnings("HidingField")
    public static class Derived extends Base {
        public String value;
        public long[] numbers;
    }

    /** An answer that is a map, with entries of its constructor's own and a field beside them. */
    @SuppressWarnings("serial")
    public static class Reply extends HashMap<String, Object> {
        public long total;

        public Reply() {
            put("message", "ok");
        }
    }

    /** A list that is more than its items. */
    public static class Basket extends AbstractList<String> {
        public final long amount;
        private final List<String> items;

        public Basket(long amount, String... items) {
            this.amount = amount;
            this.items = List.of(items);
        }

        @Override
        public String get(int index) {
            return items.get(index);
        }

        @Override
        public int size() {
            return items.size();
        }
    }
}
