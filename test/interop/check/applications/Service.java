import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** An application on the Java client. The argument names its form: see ../forms.ts. */
public class Service {
  static final String SERVERS = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
  static KafkaProducer<String, String> producer;

  public static void main(String[] args) throws Exception {
    String form = args[0];
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", SERVERS));
    switch (form) {
      case "acks-1" -> settings.put("acks", "1");
      case "no-idempotence" -> settings.put("enable.idempotence", false);
      case "transactional", "offsets-outside-transaction" -> settings.put("transactional.id", "billing");
      default -> {}
    }
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    if (settings.containsKey("transactional.id")) producer.initTransactions();
    if (form.equals("producer") || form.equals("no-idempotence")) produceAlone();
    else consume(form);
  }

  static void produceAlone() throws Exception {
    for (int number = 0; ; number++) {
      producer.send(new ProducerRecord<>("invoices", "key-" + number % 4, "invoice-" + number)).get();
      Thread.sleep(50);
    }
  }

  static List<Future<?>> send(ConsumerRecords<String, String> records) {
    List<Future<?>> results = new ArrayList<>();
    for (var record : records) results.add(producer.send(new ProducerRecord<>("invoices", record.key(), record.value())));
    return results;
  }

  static Void write(ConsumerRecords<String, String> records) throws Exception {
    for (var result : send(records)) result.get();
    return null;
  }

  static void consume(String form) throws Exception {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", SERVERS,
            "group.id", "billing",
            "auto.offset.reset", "earliest",
            "enable.auto.commit", form.equals("auto-commit"));
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of("orders"));
    var worker = Executors.newSingleThreadExecutor();

    while (true) {
      var records = consumer.poll(Duration.ofMillis(200));
      if (records.isEmpty()) continue;
      switch (form) {
        case "transactional" -> {
          producer.beginTransaction();
          send(records);
          producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
          producer.commitTransaction();
        }
        case "offsets-outside-transaction" -> {
          producer.beginTransaction();
          send(records);
          consumer.commitSync();
          producer.commitTransaction();
        }
        case "commit-first" -> {
          consumer.commitSync();
          write(records);
        }
        case "auto-commit" -> worker.submit(() -> write(records));
        case "unawaited-send" -> {
          send(records);
          consumer.commitSync();
        }
        default -> {
          write(records);
          consumer.commitSync();
        }
      }
    }
  }
}
