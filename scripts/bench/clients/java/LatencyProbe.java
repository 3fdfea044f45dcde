import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * LatencyProbe BOOTSTRAP TOPIC RECORD_BYTES RECORDS_PER_SECOND RECORDS: writes to an empty partition at a steady
 * rate, and prints the median and the 99th percentile of the milliseconds until a consumer has each record.
 *
 * <p>Kafka's own latency tool sends one record at a time and prints whole milliseconds. Here a record's time counts
 * from when it was due, so a stall delays every record that it holds back. The first quarter is a warm-up.
 */
public class LatencyProbe {
  public static void main(String[] args) throws Exception {
    var partition = new TopicPartition(args[1], 0);
    byte[] value = new byte[Integer.parseInt(args[2])];
    double intervalNanos = 1e9 / Double.parseDouble(args[3]);
    long[] latencies = new long[Integer.parseInt(args[4])];
    var bytes = new ByteArrayDeserializer();
    try (var producer = new KafkaProducer<>(
            Map.of("bootstrap.servers", args[0], "linger.ms", 0), new ByteArraySerializer(), new ByteArraySerializer());
        var consumer = new KafkaConsumer<>(Map.of("bootstrap.servers", args[0]), bytes, bytes)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 0);
      producer.partitionsFor(partition.topic());
      var sending = CompletableFuture.runAsync(
          () -> send(producer, partition, value, intervalNanos, latencies.length), task -> new Thread(task).start());
      for (int received = 0; received < latencies.length && !sending.isCompletedExceptionally();) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          latencies[received++] = System.nanoTime() - ByteBuffer.wrap(record.value()).getLong();
        }
      }
      sending.get();
    }
    long[] measured = Arrays.copyOfRange(latencies, latencies.length / 4, latencies.length);
    Arrays.sort(measured);
    System.out.println(measured[measured.length / 2] / 1e6 + " " + measured[(int) (measured.length * 0.99)] / 1e6);
  }

  private static void send(
      KafkaProducer<byte[], byte[]> producer, TopicPartition partition, byte[] value, double intervalNanos, int count) {
    long startNanos = System.nanoTime();
    for (int index = 0; index < count; index++) {
      long dueNanos = startNanos + (long) (index * intervalNanos);
      while (System.nanoTime() < dueNanos) LockSupport.parkNanos(dueNanos - System.nanoTime());
      // The producer copies the value before it returns.
      ByteBuffer.wrap(value).putLong(dueNanos);
      producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), null, value));
    }
  }
}
