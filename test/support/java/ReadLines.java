import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** ReadLines BOOTSTRAP DIRECTORY TOPIC...: copies partition 0 of each topic to a file of its name, a record a line. */
public class ReadLines {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "fetch.max.wait.ms", 10);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      for (String topic : List.of(args).subList(2, args.length)) {
        var partition = new TopicPartition(topic, 0);
        consumer.assign(List.of(partition));
        consumer.seekToBeginning(List.of(partition));
        long endOffset = consumer.endOffsets(List.of(partition)).get(partition);
        try (var file = Files.newBufferedWriter(Path.of(args[1], topic))) {
          while (consumer.position(partition) < endOffset) {
            for (var record : consumer.poll(Duration.ofSeconds(1))) file.append(record.value()).append('\n');
          }
        }
      }
    }
  }
}
