// npx odradek run --topic orders -- mvn test
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class OrdersTest {
  static final ObjectMapper JSON = new ObjectMapper();
  static final HttpClient HTTP = HttpClient.newHttpClient();

  static JsonNode odradek(String operation, Map<String, ?> fields) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(System.getenv("ODRADEK_ADDRESS") + "/" + operation))
        .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(fields)));
    var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertEquals(200, response.statusCode(), response.body());
    return JSON.readTree(response.body());
  }

  @Test
  void eachOrderIsStoredOnce() throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", System.getenv("KAFKA_BOOTSTRAP_SERVERS"));
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      odradek("inject", Map.of("api", "Produce", "topic", "orders", "action", "dropResponse"));
      producer.send(new ProducerRecord<>("orders", "order-1")).get();
      var sent = odradek("requests", Map.of("api", "Produce", "atLeast", 2)).get("requests");
      assertEquals("dropResponse", sent.at("/0/fault/action").asText());
      assertEquals(sent.requiredAt("/0/partitions/0/sequence"), sent.at("/1/partitions/0/sequence"));

      var leader = odradek("leader", Map.of("topic", "orders", "partition", 0)).get("id");
      odradek("kill", Map.of("broker", leader));
      producer.send(new ProducerRecord<>("orders", "order-2")).get();
      var last = odradek("requests", Map.of("api", "Produce", "last", 1)).requiredAt("/requests/0");
      assertNotEquals(leader, last.get("broker"));
    }
    var records = odradek("records", Map.of("topic", "orders"));
    assertEquals(List.of("order-1", "order-2"), records.findValuesAsText("value"));
  }
}
