import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.HostInfo;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.Stores;

/**
 * SERVERS TOPIC STATE_DIRECTORY KEY COUNT: two instances of two threads count a topic's keys, in a streams group. Once
 * both say where KEY is, and both copies have COUNT, the active one closes. Prints what the other then answers.
 */
public class Standbys {
  public static void main(String[] args) throws Exception {
    var key = args[3];
    var count = Long.valueOf(args[4]);
    Map<HostInfo, KafkaStreams> instances = new HashMap<>();
    for (var host : List.of("first", "second")) instances.put(new HostInfo(host, 50_000), start(host, args));

    HostInfo[] active = new HostInfo[1];
    until(() -> {
      var places = instances.values().stream().map(each -> each.queryMetadataForKey("counts", key, Serdes.String().serializer())).toList();
      if (places.contains(null) || !places.get(0).equals(places.get(1))) return false;
      active[0] = places.get(0).activeHost();
      return instances.containsKey(active[0]) && places.get(0).standbyHosts().size() == 1
          && instances.values().stream().allMatch(each -> count.equals(read(each, key, true)));
    });
    instances.remove(active[0]).close();

    var survivor = instances.entrySet().iterator().next();
    until(() -> {
      var place = survivor.getValue().queryMetadataForKey("counts", key, Serdes.String().serializer());
      if (!place.activeHost().equals(survivor.getKey()) || !place.standbyHosts().equals(Set.of())) return false;
      var answer = read(survivor.getValue(), key, false);
      if (answer != null) System.out.println(answer);
      return answer != null;
    });
    survivor.getValue().close();
  }

  static KafkaStreams start(String host, String[] args) {
    var config = new Properties();
    config.put("bootstrap.servers", args[0]);
    config.put("application.id", args[1]);
    config.put("group.protocol", "streams");
    config.put("num.stream.threads", "2");
    config.put("commit.interval.ms", "100");
    config.put("application.server", host + ":50000");
    config.put("state.dir", args[2] + "/" + host);

    var builder = new StreamsBuilder();
    builder.stream(args[1], Consumed.with(Serdes.String(), Serdes.String()))
        .groupByKey()
        .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")));
    var streams = new KafkaStreams(builder.build(), config);
    streams.start();
    return streams;
  }

  static Long read(KafkaStreams streams, String key, boolean mayBeStandby) {
    var query = StoreQueryParameters.fromNameAndType("counts", QueryableStoreTypes.<String, Long>keyValueStore());
    try {
      return streams.store(mayBeStandby ? query.enableStaleStores() : query).get(key);
    } catch (InvalidStateStoreException rebalancing) {
      return null;
    }
  }

  static void until(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) Thread.sleep(50);
  }
}
