package io.github.distlock.internal.idempotency.result;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.github.distlock.internal.idempotency.result.Samples.Built;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"UnusedVariable", "UnnecessaryStringBuilder"})
class IgnoredFieldsTest extends OnEachMapper {
    private static final String SECRET = "s3cret";

    static class Foreign {
        private String secret = "";
    }

    abstract static class HidesSecret {
        @JsonIgnore
        String secret;
    }

    @JsonIgnoreType
    record Key(String text) {}

    @JsonIgnoreProperties("byClass")
    static class Account {
        public long id = 7;
        public Foreign foreign = new Foreign();

        @JsonIgnoreProperties("name")
        public List<Built> friends;

        @JsonIgnore
        private StringBuilder byField;

        @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
        private StringBuilder writeOnly;

        private StringBuilder byGetter;
        private StringBuilder bySetter;
        private StringBuilder byClass;
        private transient StringBuilder passing;
        private Key key;
        private Long privateState;
        private String pwd;
        private char[] _token;

        @JsonIgnoreProperties("password")
        public Map<String, Object> details = Map.of();

        @JsonIgnore
        public String getPassword() {
            return pwd;
        }

        @JsonIgnore
        public Object getToken() {
            return _token;
        }

        @JsonIgnore
        public StringBuilder getByGetter() {
            return byGetter;
        }

        @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
        public void setBySetter(StringBuilder text) {
            bySetter = text;
        }
    }

    static class Total {
        @JsonIgnore
        private long cents;

        public BigDecimal getAmount() {
            return BigDecimal.valueOf(cents, 2);
        }
    }

    static class Keeper {
        public final String shown;
        private final Object kept;

        Keeper(String shown, Object kept) {
            this.shown = shown;
            this.kept = kept;
        }
    }

    record Card(Class<?> kind, String number) {
        @Override
        public String number() {
            return "****";
        }
    }

    interface Named {
        String getName();
    }

    record User(String name, String hash) implements Named {
        @Override
        public String getName() {
            return name;
        }
    }

    record Login(
            @com.fasterxml.jackson.databind.annotation.JsonSerialize(as = Named.class)
            @tools.jackson.databind.annotation.JsonSerialize(as = Named.class)
            User user,

            Samples.Price price) {}

    @Test
    void whatTheMapperIgnoresIsNeverStoredAndAllElseIs() throws IOException {
        Account account = new Account();
        account.byField = account.writeOnly = account.byGetter = account.bySetter = new StringBuilder(SECRET);
        account.byClass = account.passing = new StringBuilder(SECRET);
        account.foreign.secret = SECRET;
        account.key = new Key(SECRET);
        account.friends = List.of(Built.of(SECRET, true));
        account.pwd = SECRET;
        account._token = SECRET.toCharArray();
        account.details = Map.of("password", SECRET, "age", 5L);
        account.privateState = 5L;
        ResultForms forms = forms(Object.class);
        StoredResult stored = forms.write(account);
        assertThat(text(stored.json()) + text(stored.fields())).doesNotContain(SECRET);
        Account copy = (Account) forms.read(stored);
        assertThat(copy.privateState).isEqualTo(5);
        assertThat(mapper.body(copy)).isEqualTo(mapper.body(account));
    }

    @Test
    void aValueThatIsWrittenAsAnotherTypeKeepsWhatThatHides() throws IOException {
        StoredResult stored = forms(Login.class).write(new Login(new User("ann", SECRET), new Samples.Price(null)));
        assertThat(text(stored.json()) + text(stored.fields())).contains("ann").doesNotContain(SECRET);
    }

    @Test
    void textOrBytesThatTheMapperDoesNotWriteAreNotStored() {
        for (Object secret : List.of(
                SECRET,
                new StringBuilder(SECRET),
                SECRET.toCharArray(),
                new byte[2],
                List.of(SECRET),
                Map.of(SECRET, 1),
                Optional.of(SECRET),
                URI.create(SECRET))) {
            assertThatThrownBy(() -> forms(Keeper.class).write(new Keeper("no" + SECRET, secret)))
                    .hasMessageContainingAll("does not write the text in", "Keeper.kept");
        }
    }

    @Test
    void aMaskedValueIsNotReplayedAsTheRealOneBesideAFieldThatCannotBeKept() {
        assertThatThrownBy(() -> forms(Card.class).write(new Card(String.class, SECRET)))
                .hasMessageContainingAll("masks or does not write the text in", "Card.number");
    }

    @Test
    void aLongNumberThatTheMapperDoesNotWriteIsHiddenOnlyBesideAMask() throws IOException {
        long card = 4111111111111111L;
        for (Object number : List.of(card, BigInteger.valueOf(card))) {
            for (String mask : List.of("****1111", "XXXX-1111", "••••")) {
                assertThatThrownBy(() -> forms(Keeper.class).write(new Keeper(mask, number)))
                        .hasMessageContaining("Keeper.kept");
            }
        }

        assertThat(((Keeper) repeat(new Keeper("paid", card), forms(Keeper.class))).kept)
                .isEqualTo(card);
        assertThat(((Keeper) repeat(new Keeper("****1111", 1999L), forms(Keeper.class))).kept)
                .isEqualTo(1999L);
        List<Object> shown = List.of("****1111", card, 1L);
        assertThat(repeat(shown, forms(Object.class))).isEqualTo(shown);
    }

    @Test
    void textThatTheMapperWritesAsAWordOfAnotherIsStored() throws IOException {
        Keeper copy = (Keeper) repeat(new Keeper("10 EUR", "EUR"), forms(Keeper.class));

        assertThat(copy.kept).isEqualTo("EUR");
    }

    @Test
    void aResultThatNeedsAnIgnoredFieldIsRefused() {
        Total total = new Total();
        total.cents = 1999;
        assertThatThrownBy(() -> forms(Total.class).write(total))
                .hasMessageContaining("a getter uses an ignored field");
    }
}
