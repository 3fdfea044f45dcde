import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.*;
import org.apache.kafka.common.protocol.*;
import org.apache.kafka.common.utils.Utils;

/** Reads and writes the messages of codecs.test.ts with Kafka 3 or 4: JSON in, JSON out, bytes as base64. */
public class MessageCheck {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    List<Object> messages = new ArrayList<>();
    for (JsonNode message : json.readTree(System.in)) messages.add(checkMessage(message));
    json.writeValue(System.out, messages);
  }

  /** Decodes the bytes given, and separately encodes the value given. */
  static Object checkMessage(JsonNode question) {
    try {
      String name = question.get("name").asText();
      short version = question.get("version").shortValue();
      String className = "org.apache.kafka.common.message." + name + (question.has("key") ? "Data" : "");
      ApiMessage decoded = (ApiMessage) Class.forName(className).getConstructor().newInstance();
      ApiMessage value = (ApiMessage) Class.forName(className + "JsonConverter")
          .getMethod("read", JsonNode.class, short.class).invoke(null, question.get("value"), version);

      byte[] header = header(name, value, version);
      ByteBuffer given = ByteBuffer.wrap(question.get("bytes").binaryValue()).position(header.length);
      decoded.read(new ByteBufferAccessor(given), version);
      byte[] body = encode(value, version);
      byte[] encoded = ByteBuffer.allocate(header.length + body.length).put(header).put(body).array();
      return Map.of("decoded", dump(decoded, true), "encoded", encoded, "unread", given.remaining());
    } catch (Exception error) {
      return Map.of("error", String.valueOf(error.getCause() == null ? error : error.getCause()));
    }
  }

  static byte[] header(String name, ApiMessage message, short version) {
    if (message.apiKey() < 0) return ByteBuffer.allocate(2).putShort(version).array();
    ApiKeys api = ApiKeys.forId(message.apiKey());
    if (name.endsWith("Response")) return encode(new ResponseHeaderData().setCorrelationId(7), api.responseHeaderVersion(version));
    RequestHeaderData header = new RequestHeaderData().setRequestApiKey(api.id).setRequestApiVersion(version);
    return encode(header.setCorrelationId(7).setClientId("me"), api.requestHeaderVersion(version));
  }

  static byte[] encode(Message message, short version) {
    ObjectSerializationCache cache = new ObjectSerializationCache();
    ByteBuffer buffer = ByteBuffer.allocate(message.size(cache, version));
    message.write(new ByteBufferAccessor(buffer), cache, version);
    return buffer.array();
  }

  /** Every field by its name, and under "$defaults" those of a new struct of the same class. */
  static Object dump(Object value, boolean withDefaults) throws Exception {
    if (value instanceof Uuid) return value.toString();
    // Kafka 3 and 4 have this class in different packages.
    if (value != null && value.getClass().getSimpleName().equals("MemoryRecords"))
      return dump(value.getClass().getMethod("buffer").invoke(value), false);
    if (value instanceof ByteBuffer) return Utils.toArray((ByteBuffer) value);
    if (value instanceof Collection) {
      List<Object> elements = new ArrayList<>();
      for (Object element : (Collection<?>) value) elements.add(dump(element, withDefaults));
      return elements;
    }
    if (!(value instanceof Message)) return value;
    Map<String, Object> fields = new TreeMap<>();
    for (Field field : value.getClass().getDeclaredFields()) {
      field.setAccessible(true);
      if (!Modifier.isStatic(field.getModifiers())) fields.put(field.getName(), dump(field.get(value), withDefaults));
    }
    if (withDefaults) fields.put("$defaults", dump(value.getClass().getConstructor().newInstance(), false));
    return fields;
  }
}
