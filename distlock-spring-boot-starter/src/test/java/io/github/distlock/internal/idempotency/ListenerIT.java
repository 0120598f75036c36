package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.reset;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.verifyNoMoreInteractions;

import com.rabbitmq.client.Channel;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.listener.ContainerUtils;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.batch.MessageBatch;
import org.springframework.amqp.rabbit.batch.SimpleBatchingStrategy;
import org.springframework.amqp.rabbit.listener.adapter.MessageListenerAdapter;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.kafka.listener.adapter.ConsumerRecordMetadata;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.transaction.support.TransactionTemplate;

/** A message that is delivered three times, to listeners that acknowledge by hand. */
class ListenerIT extends OnRedis {
    private static final Log LOG = LogFactory.getLog(ListenerIT.class);

    private static final String RECORD = "distlock:idempotent:credit:a";

    private Listeners listeners;
    private final Acknowledgment kafka = mock(Acknowledgment.class);
    private final Channel rabbit = mock(Channel.class);

    static class Listeners {
        private int runs;

        @Idempotent(name = "kafka", key = "#order")
        public void kafka(
                String order,
                @Header(KafkaHeaders.OFFSET) long offset,
                ConsumerRecordMetadata metadata,
                Acknowledgment done) {
            if (++runs == 1 && order.equals("flaky")) {
                done.nack(Duration.ZERO);
            } else {
                done.acknowledge();
            }
        }

        @Idempotent(name = "message", key = "#message.payload")
        public void message(Message<String> message) {
            runs++;
            message.getHeaders()
                    .get(KafkaHeaders.ACKNOWLEDGMENT, Acknowledgment.class)
                    .acknowledge();
        }

        @Idempotent(name = "tagged", key = "#order")
        public void tagged(String order, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag)
                throws IOException {
            runs++;
            channel.basicAck(tag, false);
        }

        @Idempotent(name = "amqp", key = "'k'")
        public void amqp(org.springframework.amqp.core.Message message, Channel channel) throws IOException {
            runs++;
            channel.basicAck(message.getMessageProperties().getDeliveryTag(), false);
        }

        @RabbitListener(ackMode = "AUTO")
        @Idempotent(name = "beside", key = "#order")
        public void beside(String order, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag) {}

        public int runs() {
            return runs;
        }
    }

    static class LeavesItToTheContainer {
        @Idempotent(name = "auto", key = "#order")
        public void listen(String order, Channel channel, @Header(AmqpHeaders.DELIVERY_TAG) long tag) {}
    }

    static class Wallet {
        @Idempotent(name = "credit", key = "#order", fingerprint = "#amount")
        public void credit(String order, int amount, Runnable work) {
            work.run();
        }
    }

    @BeforeEach
    void start() {
        reset(kafka, rabbit);
        listeners = app(Listeners.class).get(Listeners.class);
    }

    @Test
    void aKafkaDuplicateIsAcknowledgedWhateverItsOffset() {
        for (int offset = 0; offset < 3; offset++) {
            deliver("a", offset);
            listeners.message(new GenericMessage<>("b", Map.of(KafkaHeaders.ACKNOWLEDGMENT, kafka)));
        }

        assertThat(listeners.runs()).isEqualTo(2);
        verify(kafka, times(6)).acknowledge();
    }

    @Test
    void aMessageThatTheListenerHasRejectedRunsAgain() {
        for (int offset = 0; offset < 3; offset++) {
            deliver("flaky", offset);
        }

        assertThat(listeners.runs()).isEqualTo(2);
        verify(kafka, times(2)).acknowledge();
    }

    @Test
    void aRejectedMessageWhoseTransactionCommitsDoesNotRunAgain() {
        App app = app(Database.class, Listeners.class);
        TransactionTemplate transaction = app.get(TransactionTemplate.class);
        listeners = app.get(Listeners.class);
        transaction.executeWithoutResult(status -> deliver("flaky", 0));

        assertThatThrownBy(() -> deliver("flaky", 1)).isInstanceOf(ResultUnavailableException.class);
        assertThat(listeners.runs()).isOne();
    }

    @Test
    void aRabbitDuplicateIsAcknowledgedByItsOwnTag() throws IOException {
        for (long tag = 1; tag <= 3; tag++) {
            MessageProperties properties = new MessageProperties();
            properties.setDeliveryTag(10 + tag);
            listeners.tagged("a", rabbit, tag);
            listeners.amqp(new org.springframework.amqp.core.Message(new byte[1], properties), rabbit);

            verify(rabbit).basicAck(tag, false);
            verify(rabbit).basicAck(10 + tag, false);
        }
        assertThat(listeners.runs()).isEqualTo(2);
    }

    @Test
    void aDuplicateThatTheContainerAcknowledgesIsLeftToIt() {
        LeavesItToTheContainer listener = app(LeavesItToTheContainer.class).get(LeavesItToTheContainer.class);
        listener.listen("a", rabbit, 1);
        listener.listen("a", rabbit, 2);
        listeners.beside("a", rabbit, 3);
        listeners.beside("a", rabbit, 4);

        verifyNoInteractions(rabbit);
    }

    @ParameterizedTest
    @ValueSource(strings = {"simple.acknowledge-mode=manual", "direct.acknowledge-mode=MANUAL"})
    void bootsManualModeHasADuplicateAcknowledged(String setting) throws IOException {
        LeavesItToTheContainer listener = app("spring.rabbitmq.listener." + setting, LeavesItToTheContainer.class)
                .get(LeavesItToTheContainer.class);
        listener.listen("a", rabbit, 1);
        listener.listen("a", rabbit, 2);

        verify(rabbit).basicAck(2, false);
        verifyNoMoreInteractions(rabbit);
    }

    @Test
    void rabbitDoesNotRequeueAMessageThatWouldBeRefusedUntilItsRecordExpires() {
        App app = app(Database.class, Wallet.class);
        Wallet wallet = app.get(Wallet.class);
        assertThatThrownBy(() -> wallet.credit("a", 1, () -> {
                    app.get(TransactionTemplate.class).execute(status -> 0);
                    throw new IllegalStateException("after the commit");
                }))
                .hasMessage("after the commit");

        for (int amount : List.of(1, 2)) {
            Throwable refusal = onRabbit(() -> wallet.credit("a", amount, () -> {}));
            assertThat(refusal.getCause())
                    .isInstanceOf(amount == 1 ? ResultUnavailableException.class : RequestMismatchException.class);
            assertThat(ContainerUtils.shouldRequeue(true, refusal, LOG)).isFalse();
            assertThat(ContainerUtils.isRejectManual(refusal))
                    .as("its listener may have settled it")
                    .isFalse();
            assertThatThrownBy(() -> wallet.credit("a", amount, () -> {}))
                    .as("outside a listener")
                    .hasNoCause();
        }
    }

    @Test
    void rabbitRequeuesADuplicateOfACallThatMayStillFail() {
        Wallet wallet = app(Wallet.class).get(Wallet.class);

        wallet.credit("a", 1, () -> {
            for (int amount : List.of(1, 2)) {
                Throwable refusal = finish(inThread(() -> onRabbit(() -> wallet.credit("a", amount, () -> {}))));
                assertThat(refusal.getCause())
                        .isInstanceOf(amount == 1 ? RequestInProgressException.class : RequestMismatchException.class);
                assertThat(ContainerUtils.shouldRequeue(true, refusal, LOG)).isTrue();
            }
        });
    }

    @Test
    void rabbitRequeuesAMessageWhoseKeyItsOwnRollbackFrees() {
        App app = app(Database.class, Wallet.class);
        Wallet wallet = app.get(Wallet.class);

        Throwable refusal = onRabbit(() -> app.get(TransactionTemplate.class).executeWithoutResult(status -> {
            assertThatThrownBy(() -> wallet.credit("a", 1, () -> {
                        throw new IllegalStateException("try again");
                    }))
                    .hasMessage("try again");
            wallet.credit("a", 1, () -> {});
        }));

        assertThat(refusal).hasCauseInstanceOf(ResultUnavailableException.class);
        assertThat(ContainerUtils.shouldRequeue(true, refusal, LOG)).isTrue();
    }

    @Test
    void aRefusedMessageIsRejectedForAListenerThatWouldHaveAcknowledgedIt() throws IOException {
        listeners.amqp(new org.springframework.amqp.core.Message(new byte[1]), rabbit);

        Throwable refusal =
                onRabbit(() -> listeners.amqp(new org.springframework.amqp.core.Message(new byte[2]), rabbit));

        assertThat(ContainerUtils.isRejectManual(refusal)).isTrue();
    }

    @Test
    void aBatchIsNotRejectedForOneOfItsMessages() {
        Wallet wallet = app(Wallet.class).get(Wallet.class);
        wallet.credit("a", 1, () -> {});
        SimpleBatchingStrategy batching = new SimpleBatchingStrategy(2, 1000, 1000);
        batching.addToBatch("", "", new org.springframework.amqp.core.Message(new byte[1]));
        MessageBatch batch = batching.addToBatch("", "", new org.springframework.amqp.core.Message(new byte[1]));
        List<Throwable> refusals = new ArrayList<>();
        redis.call("EXPIRE", RECORD, "3600");

        batching.deBatch(batch.message(), part -> refusals.add(onRabbit(() -> wallet.credit("a", 2, () -> {}))));

        assertThat(refusals)
                .hasSize(2)
                .allMatch(refusal -> refusal.getCause() instanceof RequestMismatchException
                        && ContainerUtils.shouldRequeue(true, refusal, LOG));
        eventually(() -> assertThat(secondsLeft()).as("its record outlives it").isGreaterThan(3600));
    }

    @Test
    void aMessageWhoseCallIsInDoubtIsRequeuedAndItsRecordOutlivesIt() {
        Wallet wallet = app(Wallet.class).get(Wallet.class);
        wallet.credit("a", 1, () -> {});
        redis.call("HSET", RECORD, "state", "committing");
        redis.call("EXPIRE", RECORD, "3600");
        eventually(() -> assertThat(redis.keys("lock:*")).isEmpty());

        assertThatThrownBy(() -> wallet.credit("a", 1, () -> {})).isInstanceOf(ResultUnavailableException.class);
        assertThat(secondsLeft()).as("after a refusal outside a listener").isLessThanOrEqualTo(3600);
        Throwable refusal = onRabbit(() -> wallet.credit("a", 1, () -> {}));

        assertThat(refusal).hasCauseInstanceOf(ResultUnavailableException.class);
        assertThat(ContainerUtils.shouldRequeue(true, refusal, LOG)).isTrue();
        eventually(() -> assertThat(secondsLeft()).isGreaterThan(3600));
    }

    private long secondsLeft() {
        return (Long) redis.call("TTL", RECORD);
    }

    /** What the container gets from a listener that makes the call. */
    private Throwable onRabbit(ThrowingCallable call) {
        ThrowingConsumer<byte[]> listener = body -> call.call();
        return catchThrowable(() -> new MessageListenerAdapter(listener, "accept")
                .onMessage(new org.springframework.amqp.core.Message(new byte[1]), rabbit));
    }

    private void deliver(String order, int offset) {
        RecordMetadata place = new RecordMetadata(new TopicPartition("orders", 0), offset, 0, offset, 0, 0);
        listeners.kafka(order, offset, new ConsumerRecordMetadata(place, TimestampType.CREATE_TIME), kafka);
    }
}
