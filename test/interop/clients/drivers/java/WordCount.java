import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Produced;

/**
 * SERVERS TOPIC NAME STATE_DIRECTORY GROUP_PROTOCOL: counts the words of a topic with Kafka Streams, into the topic NAME,
 * until standard input ends.
 */
public class WordCount {
  public static void main(String[] args) throws Exception {
    var config = new Properties();
    config.put("bootstrap.servers", args[0]);
    config.put("application.id", args[2]);
    config.put("state.dir", args[3]);
    config.put("group.protocol", args[4]);
    config.put("processing.guarantee", "exactly_once_v2");

    var text = Serdes.String();
    var builder = new StreamsBuilder();
    builder.stream(args[1], Consumed.with(text, text))
        .flatMapValues(line -> List.of(line.split(" ")))
        .groupBy((key, word) -> word, Grouped.with(text, text))
        .count()
        .toStream()
        .mapValues(count -> count.toString())
        .to(args[2], Produced.with(text, text));

    try (var streams = new KafkaStreams(builder.build(), config)) {
      streams.setStateListener(
          (state, previous) -> {
            if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
          });
      streams.start();
      System.in.readAllBytes();
    }
  }
}
