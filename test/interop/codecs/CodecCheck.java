import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.*;
import org.apache.kafka.common.protocol.*;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.Utils;

/** Answers the questions of codecs.test.ts with Kafka's own codecs: JSON in, JSON out, bytes as base64. */
public class CodecCheck {
  static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    JsonNode input = JSON.readTree(System.in);
    List<Object> messages = new ArrayList<>();
    for (JsonNode message : input.get("messages")) messages.add(checkMessage(message));
    List<Object> read = new ArrayList<>();
    for (JsonNode batch : input.get("batches")) read.add(readBatch(batch.binaryValue()));
    Map<String, Object> built = new TreeMap<>();
    for (CompressionType type : CompressionType.values()) built.put(type.name, buildBatch(type, input.get("records")));
    List<Integer> partitions = new ArrayList<>();
    for (JsonNode key : input.get("keys")) partitions.add(BuiltInPartitioner.partitionForKey(key.binaryValue(), 1009));
    Map<String, Object> errors = new TreeMap<>();
    for (Errors error : Errors.values()) errors.put(error.name(), List.of(error.code(), error.exception() instanceof RetriableException));
    JSON.writeValue(System.out, Map.of("messages", messages, "read", read, "built", built, "partitions", partitions, "errors", errors));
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
    if (value instanceof MemoryRecords) return Utils.toArray(((MemoryRecords) value).buffer());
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

  static Object readBatch(byte[] bytes) throws Exception {
    RecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes)).firstBatch();
    batch.ensureValid();
    List<Object> records = new ArrayList<>();
    for (var record : batch) {
      List<Object> headers = new ArrayList<>();
      for (Header header : record.headers()) headers.add(Arrays.asList(header.key(), header.value()));
      records.add(Arrays.asList(record.offset(), record.timestamp(), dump(record.key(), false), dump(record.value(), false), headers));
    }
    return Map.of("records", records, "compression", batch.compressionType().name, "lastOffset", batch.lastOffset(),
        "producerId", batch.producerId(), "lastSequence", batch.lastSequence(), "deleteHorizonMs", batch.deleteHorizonMs().orElse(-1));
  }

  /** Each record is [offset, timestamp, key, value, headers]. */
  static byte[] buildBatch(CompressionType type, JsonNode records) throws Exception {
    List<SimpleRecord> built = new ArrayList<>();
    for (JsonNode record : records) {
      List<Header> headers = new ArrayList<>();
      for (JsonNode header : record.get(4)) headers.add(new RecordHeader(header.get(0).asText(), header.get(1).binaryValue()));
      built.add(new SimpleRecord(record.get(1).asLong(), record.get(2).binaryValue(), record.get(3).binaryValue(), headers.toArray(new Header[0])));
    }
    MemoryRecords batch = MemoryRecords.withIdempotentRecords(Compression.of(type).build(), 42L, (short) 3, 10, built.toArray(new SimpleRecord[0]));
    return Utils.toArray(batch.buffer());
  }
}
