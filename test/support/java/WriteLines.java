import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** WriteLines BOOTSTRAP FILE TOPIC:CODEC...: writes the file to each topic, a record a line. */
public class WriteLines {
  public static void main(String[] args) throws Exception {
    String[] lines = Files.readString(Path.of(args[1])).split("\n", -1);
    for (String target : List.of(args).subList(2, args.length)) {
      String[] topicAndCodec = target.split(":");
      Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "compression.type", topicAndCodec[1]);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        List<Future<?>> sends = new ArrayList<>();
        // What follows the last newline is not a line.
        for (int index = 0; index < lines.length - 1; index++) {
          sends.add(producer.send(new ProducerRecord<>(topicAndCodec[0], lines[index])));
        }
        for (Future<?> send : sends) send.get();
      }
    }
  }
}
