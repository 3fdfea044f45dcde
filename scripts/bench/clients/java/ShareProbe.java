import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * ShareProbe BOOTSTRAP TOPIC RECORDS CONSUMERS: drains a topic with a share group of the same name, whose members
 * accept all that they get. It prints the count of records, and the seconds from the first to the last.
 *
 * <p>Kafka's own tool would count the time until the first assignment too, which is mostly a heartbeat interval.
 */
public class ShareProbe {
  public static void main(String[] args) throws Exception {
    long wanted = Long.parseLong(args[2]);
    int consumerCount = Integer.parseInt(args[3]);
    var count = new AtomicLong();
    var firstNanos = new AtomicLong();
    var lastNanos = new AtomicLong();
    Callable<Void> member = () -> {
      var bytes = new ByteArrayDeserializer();
      try (var consumer = new KafkaShareConsumer<>(
          Map.<String, Object>of("bootstrap.servers", args[0], "group.id", args[1]), bytes, bytes)) {
        consumer.subscribe(List.of(args[1]));
        while (count.get() < wanted) {
          int polled = consumer.poll(Duration.ofMillis(100)).count();
          if (polled == 0) continue;
          firstNanos.compareAndSet(0, System.nanoTime());
          if (count.addAndGet(polled) >= wanted) lastNanos.compareAndSet(0, System.nanoTime());
        }
        // Closing would release the last records to the other members.
        consumer.commitSync();
      }
      return null;
    };
    var pool = Executors.newFixedThreadPool(consumerCount);
    try {
      for (var result : pool.invokeAll(Collections.nCopies(consumerCount, member))) result.get();
    } finally {
      pool.shutdownNow();
    }
    System.out.println(count.get() + " " + (lastNanos.get() - firstNanos.get()) / 1e9);
  }
}
