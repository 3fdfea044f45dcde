import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The driver of the Java client. ../../clients.ts describes the command line. */
public class JavaDriver {
  public static void main(String[] args) throws Exception {
    if (args[0].equals("produce")) produce(args[1], args[2], args[3]);
    else consume(args[1], args[2], args[3]);
  }

  static void produce(String servers, String topic, String codec) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", servers, "compression.type", codec);
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      var deliveries =
          new BufferedReader(new InputStreamReader(System.in))
              .lines()
              .map(line -> line.split(":", 2))
              .map(parts -> producer.send(new ProducerRecord<>(topic, parts[0], parts[1])))
              .toList();
      for (var delivery : deliveries) delivery.get();
    }
  }

  static void consume(String servers, String topic, String group) {
    Map<String, Object> config =
        Map.of("bootstrap.servers", servers, "group.id", group, "auto.offset.reset", "earliest");
    var endOfInput = CompletableFuture.runAsync(JavaDriver::drainInput);
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (!endOfInput.isDone()) {
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          System.out.println(record.key() + ":" + record.value());
        }
      }
    }
  }

  static void drainInput() {
    try {
      System.in.readAllBytes();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
