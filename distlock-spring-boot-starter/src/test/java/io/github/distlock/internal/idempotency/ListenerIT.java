package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.reset;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;

import com.rabbitmq.client.Channel;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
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

    private void deliver(String order, int offset) {
        RecordMetadata place = new RecordMetadata(new TopicPartition("orders", 0), offset, 0, offset, 0, 0);
        listeners.kafka(order, offset, new ConsumerRecordMetadata(place, TimestampType.CREATE_TIME), kafka);
    }
}
