import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.testcontainers.kafka.ConfluentKafkaContainer;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.utility.DockerImageName;

/** Starts the image through each Kafka module of Testcontainers, and prints a record that went through it. */
public class KafkaModules {
  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    var image = DockerImageName.parse(args[0]);
    try (var kafka = new KafkaContainer(image.asCompatibleSubstituteFor("apache/kafka"))) {
      kafka.start();
      carry(kafka.getBootstrapServers(), "KafkaContainer");
    }
    var confluent = image.asCompatibleSubstituteFor("confluentinc/cp-kafka");
    try (var kafka = new ConfluentKafkaContainer(confluent)) {
      kafka.start();
      carry(kafka.getBootstrapServers(), "ConfluentKafkaContainer");
    }
    try (var kafka = new org.testcontainers.containers.KafkaContainer(confluent)) {
      kafka.start();
      carry(kafka.getBootstrapServers(), "containers.KafkaContainer");
    }
  }

  private static void carry(String servers, String value) throws Exception {
    var settings = Map.<String, Object>of("bootstrap.servers", servers, "group.id", "billing", "auto.offset.reset", "earliest");
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      producer.send(new ProducerRecord<>("orders", value)).get();
      consumer.subscribe(List.of("orders"));
      consumer.poll(Duration.ofSeconds(60)).forEach(record -> System.out.println(record.value()));
      consumer.commitSync();
    }
  }
}
