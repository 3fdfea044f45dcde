import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.protocol.*;
import org.apache.kafka.common.record.internal.*;
import org.apache.kafka.common.utils.Utils;

/** Answers the questions of codecs.test.ts with Kafka's own codecs: JSON in, JSON out, bytes as base64. */
public class CodecCheck {
  static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    JsonNode input = JSON.readTree(System.in);
    List<Object> read = new ArrayList<>();
    for (JsonNode batch : input.get("batches")) read.add(readBatch(batch.binaryValue()));
    Map<String, Object> built = new TreeMap<>();
    for (CompressionType type : CompressionType.values()) built.put(type.name, buildBatch(type, input.get("records")));
    List<Integer> partitions = new ArrayList<>();
    for (JsonNode key : input.get("keys")) partitions.add(BuiltInPartitioner.partitionForKey(key.binaryValue(), 1009));
    Map<String, Object> errors = new TreeMap<>();
    for (Errors error : Errors.values()) errors.put(error.name(), List.of(error.code(), error.exception() instanceof RetriableException));
    JSON.writeValue(System.out, Map.of("read", read, "built", built, "partitions", partitions, "errors", errors));
  }

  static byte[] bytes(ByteBuffer buffer) {
    return buffer == null ? null : Utils.toArray(buffer);
  }

  static Object readBatch(byte[] bytes) throws Exception {
    RecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes)).firstBatch();
    batch.ensureValid();
    List<Object> records = new ArrayList<>();
    for (var record : batch) {
      List<Object> headers = new ArrayList<>();
      for (Header header : record.headers()) headers.add(Arrays.asList(header.key(), header.value()));
      records.add(Arrays.asList(record.offset(), record.timestamp(), bytes(record.key()), bytes(record.value()), headers));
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
