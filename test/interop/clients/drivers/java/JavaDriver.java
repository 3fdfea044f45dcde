import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The driver of the Java client. ../../clients.ts describes the command line. */
public class JavaDriver {
  static final double ABORT_CHANCE = 0.3;
  static final Duration POLL = Duration.ofMillis(200);
  static Map<String, Object> connection;

  public static void main(String[] args) throws Exception {
    connection = new ObjectMapper().readValue(args[4], new TypeReference<>() {});
    connection.put("bootstrap.servers", args[1]);
    switch (args[0]) {
      case "produce" -> produce(args[2], args[3]);
      case "consume" -> consume(args[2], args[3]);
      case "share", "hoard" -> share(args[2], args[3], args[0].equals("hoard"));
      default -> transform(args[2], args[3]);
    }
  }

  static KafkaProducer<String, String> producer(Map<String, Object> settings) {
    var config = new HashMap<>(connection);
    config.putAll(settings);
    return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
  }

  static KafkaConsumer<String, String> consumer(Map<String, Object> settings) {
    var config = new HashMap<>(connection);
    config.putAll(settings);
    config.put("auto.offset.reset", "earliest");
    return new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
  }

  static void produce(String topic, String codec) throws Exception {
    try (var producer = producer(Map.of("compression.type", codec))) {
      var deliveries =
          new BufferedReader(new InputStreamReader(System.in))
              .lines()
              .map(line -> line.split(":", 2))
              .map(parts -> producer.send(new ProducerRecord<>(topic, parts[0], parts[1])))
              .toList();
      for (var delivery : deliveries) delivery.get();
    }
  }

  static void share(String topic, String group, boolean hoards) {
    var config = new HashMap<>(connection);
    config.putAll(Map.of("group.id", group, "share.acknowledgement.mode", "explicit"));
    var endOfInput = CompletableFuture.runAsync(JavaDriver::drainInput);
    try (var consumer = new KafkaShareConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (!endOfInput.isDone()) {
        var records = consumer.poll(POLL);
        for (var record : records) System.out.println("got " + record.key() + " " + record.deliveryCount().get());
        if (hoards && !records.isEmpty()) endOfInput.join();
        var settled = new ArrayList<String>();
        for (var record : records) {
          var verdict = record.key().endsWith("3") ? AcknowledgeType.REJECT : AcknowledgeType.ACCEPT;
          if (record.key().endsWith("7") && record.deliveryCount().get() == 1) verdict = AcknowledgeType.RELEASE;
          else settled.add(record.key());
          consumer.acknowledge(record, verdict);
        }
        var outcomes = consumer.commitSync();
        if (outcomes.size() == records.partitions().size() && outcomes.values().stream().allMatch(Optional::isEmpty))
          for (var key : settled) System.out.println("settled " + key);
      }
    }
  }

  static void consume(String topic, String group) {
    var endOfInput = CompletableFuture.runAsync(JavaDriver::drainInput);
    try (var consumer = consumer(Map.of("group.id", group))) {
      consumer.subscribe(List.of(topic));
      while (!endOfInput.isDone()) {
        for (var record : consumer.poll(POLL)) {
          System.out.println(record.key() + ":" + record.value());
        }
      }
    }
  }

  static void transform(String topic, String name) {
    Map<String, Object> group =
        Map.of("group.id", name, "isolation.level", "read_committed", "enable.auto.commit", false);
    var endOfInput = CompletableFuture.runAsync(JavaDriver::drainInput);
    try (var consumer = consumer(group);
        var producer = producer(Map.of("transactional.id", name))) {
      producer.initTransactions();
      consumer.subscribe(List.of(topic));
      while (!endOfInput.isDone()) {
        var records = consumer.poll(POLL);
        if (records.isEmpty()) continue;
        producer.beginTransaction();
        if (tryToCommit(records, name, consumer, producer)) continue;
        // After a fatal error this throws, which ends the driver.
        producer.abortTransaction();
        rewind(consumer);
      }
    }
  }

  static boolean tryToCommit(
      ConsumerRecords<String, String> records,
      String output,
      KafkaConsumer<String, String> consumer,
      KafkaProducer<String, String> producer) {
    try {
      for (var record : records) {
        producer.send(new ProducerRecord<>(output, record.key(), record.value().toUpperCase()));
      }
      producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
      // An abort would drop what is still queued, and the broker would have nothing to hide.
      producer.flush();
      if (Math.random() < ABORT_CHANCE) return false;
      producer.commitTransaction();
      return true;
    } catch (KafkaException error) {
      System.err.println(error);
      return false;
    }
  }

  static void rewind(KafkaConsumer<String, String> consumer) {
    var commits = consumer.committed(consumer.assignment());
    for (var partition : consumer.assignment()) {
      var commit = commits.get(partition);
      if (commit == null) consumer.seekToBeginning(List.of(partition));
      else consumer.seek(partition, commit);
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
