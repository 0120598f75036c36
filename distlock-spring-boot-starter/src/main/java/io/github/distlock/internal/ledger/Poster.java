package io.github.distlock.internal.ledger;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Takes entries through their mirrors into the ledger, all or none. Redis may say no, and only the database says yes. */
record Poster(Items items, Call call) {
    record Posting(Generation item, Entry entry) {}

    enum Result {
        WRITTEN,
        DUPLICATE,
        SOLD_OUT,
        LIMIT_REACHED,
        NOT_ON_SALE,
        /** The generation is deleted, or the cart has lost its hold. */
        GONE,
        /** No result yet: the ledger may have the entry. */
        KNOWN,
        /** No result yet: the mirror has promised units that the ledger lacks. */
        SHORT
    }

    /**
     * What has become of the postings.
     *
     * @param index which of them has decided that
     * @param earlier the entry that has its key already
     */
    record Outcome(Result result, int index, Optional<Entry> earlier) {
        static Outcome of(Result result, int index) {
            return new Outcome(result, index, Optional.empty());
        }
    }

    /** What a cart writes before its entries. */
    interface Preface {
        /** False if the call is a repeat. It pushes what takes its write back. */
        boolean write(Books books, Deque<Runnable> undo);
    }

    /** Posts an entry that has nothing to do with a cart. A repeat is never refused. */
    Outcome post(Generation item, Entry entry) {
        List<Posting> postings = List.of(new Posting(item, entry));
        Outcome outcome = post(postings, Mirror.Need.NEW, (books, undo) -> true);
        if (outcome.result() != Result.KNOWN) {
            return outcome;
        }
        Optional<Entry> earlier = call.run(books -> books.entries().find(item, entry));
        return earlier.isPresent()
                ? new Outcome(Result.DUPLICATE, 0, earlier)
                : post(postings, Mirror.Need.ANY, (books, undo) -> true);
    }

    /** @param postings in the order of their items' names, so that two carts never deadlock */
    Outcome post(List<Posting> postings, Mirror.Need need, Preface preface) {
        while (true) {
            Outcome outcome = attempt(postings, need, preface);
            if (outcome.result() != Result.SHORT) {
                return outcome;
            }
            if (!items.catchUp(call, postings.get(outcome.index()).item())) {
                return Outcome.of(Result.GONE, outcome.index());
            }
            items.followers().incidents().disagreement();
        }
    }

    private Outcome attempt(List<Posting> postings, Mirror.Need need, Preface preface) {
        List<Hold> holds = postings.stream()
                .map(each -> new Hold(items, call, each.item(), each.entry()))
                .toList();
        Outcome outcome;
        try {
            List<Supplier<Answer>> asked =
                    holds.stream().map(hold -> hold.ask(need)).toList();
            List<Answer> answers = asked.stream().map(Supplier::get).toList();
            int refused = IntStream.range(0, answers.size())
                    .filter(i -> !answers.get(i).isGranted())
                    .findFirst()
                    .orElse(-1);
            outcome = refused < 0
                    ? call.run(books -> write(books, postings, holds, preface))
                    : refusal(postings.get(refused), refused, answers.get(refused), need);
        } catch (RuntimeException | Error e) {
            holds.forEach(hold -> hold.drop(e instanceof OutcomeUnknownException));
            if (e instanceof SetupException) {
                postings.forEach(each -> items.forget(call, each.item()));
            }
            throw e;
        }
        if (outcome.result() == Result.WRITTEN) {
            holds.forEach(Hold::written);
        } else {
            Futures.await(Futures.all(holds.stream().map(Hold::giveBack).toList()));
        }
        return outcome;
    }

    private Outcome refusal(Posting posting, int index, Answer answer, Mirror.Need need) {
        Result result = switch (answer.verdict()) {
            case SOLD_OUT -> Result.SOLD_OUT;
            case LIMIT_REACHED -> Result.LIMIT_REACHED;
            case NOT_ON_SALE -> Result.NOT_ON_SALE;
            case KNOWN -> Result.KNOWN;
            default -> Result.GONE;
        };
        return answer.known() && need == Mirror.Need.ANY
                ? call.run(books -> unlessRepeat(books, posting, Outcome.of(result, index)))
                : Outcome.of(result, index);
    }

    private Outcome write(Books books, List<Posting> postings, List<Hold> holds, Preface preface) {
        Deque<Runnable> undo = new ArrayDeque<>();
        if (!preface.write(books, undo)) {
            return Outcome.of(Result.DUPLICATE, 0);
        }
        for (int i = 0; i < postings.size(); i++) {
            Posting posting = postings.get(i);
            Books.Verdict verdict =
                    books.post(posting.item(), posting.entry(), holds.get(i).plan(), undo);
            if (verdict != Books.Verdict.WRITTEN) {
                undo.forEach(Runnable::run);
                if (verdict != Books.Verdict.SHORT
                        && !holds.get(i).mayBeRepeat()
                        && !posting.entry().supplies()) {
                    items.followers().incidents().disagreement();
                }
                items.laterFollower(call, posting.item()).accept(List.of());
                Outcome refusal =
                        Outcome.of(verdict == Books.Verdict.OVER_LIMIT ? Result.LIMIT_REACHED : Result.SHORT, i);
                // Looking locks the entry, which must not come before the guards of the next try.
                return verdict == Books.Verdict.SHORT && !holds.get(i).isShared()
                        ? refusal
                        : unlessRepeat(books, posting, refusal);
            }
        }
        return Outcome.of(Result.WRITTEN, 0);
    }

    private static Outcome unlessRepeat(Books books, Posting posting, Outcome refusal) {
        Optional<Entry> earlier = books.entries().findLatest(posting.item(), posting.entry());
        return earlier.isPresent() ? new Outcome(Result.DUPLICATE, refusal.index(), earlier) : refusal;
    }
}
