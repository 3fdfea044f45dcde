import java.time.Duration;
import java.util.*;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.*;
import org.apache.kafka.common.serialization.*;

/** Works the cluster until its input closes, and prints all that it is told, one event a line. */
public class ChaosClients {
  static final Duration PATIENCE = Duration.ofMinutes(3);
  static final long START_NANOS = System.nanoTime();
  /** What a fault may do to a transaction, mostly by outlasting its timeout. The application then starts again. */
  static final List<Class<?>> SETBACKS = List.of(ProducerFencedException.class, InvalidProducerEpochException.class,
      InvalidTxnStateException.class, InvalidPidMappingException.class, RetriableException.class);
  static volatile boolean isOver;
  static int transactionCount;
  static String servers;
  static int partitionCount;

  interface Job {
    void run() throws Exception;
  }

  public static void main(String[] arguments) throws Exception {
    servers = arguments[0];
    partitionCount = Integer.parseInt(arguments[1]);
    List<Thread> threads = new ArrayList<>();
    for (Job job : List.<Job>of(ChaosClients::produce, ChaosClients::commit, ChaosClients::listEnds,
        () -> consume("first"), () -> consume("second"), ChaosClients::transact, ChaosClients::readCommitted)) {
      threads.add(new Thread(() -> {
        try {
          job.run();
        } catch (Exception error) {
          error.printStackTrace();
          emit("failed", error);
        }
      }));
    }
    threads.forEach(Thread::start);
    System.in.readAllBytes();
    isOver = true;
    for (Thread thread : threads) thread.join();
  }

  static void emit(Object... words) {
    System.out.println(String.join(" ", Arrays.stream(words).map(String::valueOf).toList()));
  }

  static double nowMs() {
    return (System.nanoTime() - START_NANOS) / 1e6;
  }

  /** Timeouts are short, so that a client notices a silent broker within one fault. */
  static Map<String, Object> settings(Map<String, Object> own) {
    Map<String, Object> all = new HashMap<>(own);
    all.put("bootstrap.servers", servers);
    all.put("request.timeout.ms", 3000);
    all.put("socket.connection.setup.timeout.max.ms", 3000);
    return all;
  }

  static KafkaConsumer<String, String> consumer(String group) {
    Map<String, Object> own = Map.of("group.id", group, "enable.auto.commit", group.equals("readers"),
        "auto.offset.reset", "earliest", "session.timeout.ms", 6000, "heartbeat.interval.ms", 1000,
        "max.poll.interval.ms", 10_000);
    return new KafkaConsumer<>(settings(own), new StringDeserializer(), new StringDeserializer());
  }

  static void produce() throws Exception {
    Map<String, Object> own = Map.of("delivery.timeout.ms", (int) PATIENCE.toMillis(), "max.block.ms", PATIENCE.toMillis());
    String ballast = "x".repeat(4000);
    try (var producer = new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer())) {
      for (int serial = 0; !isOver; serial++) {
        for (String topic : List.of("ledger", "table")) {
          String key = "k" + serial % 101;
          String value = "v" + serial;
          producer.send(new ProducerRecord<>(topic, serial % partitionCount, key, value), (where, error) -> {
            if (error == null) emit("acknowledged", topic, where.partition(), where.offset(), key, value);
            else emit("failed", topic, value, error);
          });
        }
        producer.send(new ProducerRecord<>("ballast", ballast));
        Thread.sleep(15);
      }
    }
  }

  static void consume(String name) {
    try (var consumer = consumer("readers")) {
      consumer.subscribe(List.of("ledger"), new ConsumerRebalanceListener() {
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
          int generation = consumer.groupMetadata().generationId();
          for (TopicPartition owned : partitions) emit("assigned", generation, name, owned.partition());
        }
      });
      while (!isOver) {
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          emit("read", record.topic(), record.partition(), record.offset(), record.key(), record.value());
        }
      }
    }
  }

  static void commit() throws Exception {
    TopicPartition partition = new TopicPartition("ledger", 0);
    try (var consumer = consumer("committer")) {
      for (long offset = 1; !isOver; offset++) {
        emit("committing", offset);
        consumer.commitSync(Map.of(partition, new OffsetAndMetadata(offset)), PATIENCE);
        emit("committed", offset);
        Thread.sleep(200);
        OffsetAndMetadata found = consumer.committed(Set.of(partition), PATIENCE).get(partition);
        emit("found-commit", found == null ? -1 : found.offset());
      }
    }
  }

  static void transact() throws Exception {
    Map<String, Object> own = Map.of("transactional.id", "writer", "transaction.timeout.ms", 10_000,
        "max.block.ms", PATIENCE.toMillis());
    Random random = new Random(1);
    while (!isOver) {
      var producer = new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer());
      try {
        producer.initTransactions();
        while (!isOver) runTransaction(producer, ++transactionCount, random);
      } catch (KafkaException | IllegalStateException error) {
        if (!isSetback(error)) throw error;
        emit("setback", error.getClass().getSimpleName());
      } finally {
        producer.close(Duration.ZERO);
      }
    }
    awaitNoOpenTransaction();
  }

  static boolean isSetback(Throwable error) {
    return error != null && (SETBACKS.stream().anyMatch(kind -> kind.isInstance(error)) || isSetback(error.getCause()));
  }

  static void runTransaction(Producer<String, String> producer, int serial, Random random) throws Exception {
    emit("transaction-begun", serial);
    producer.beginTransaction();
    for (int index = 0; index < 3; index++) {
      int partition = random.nextInt(partitionCount);
      String value = serial + "#" + index;
      emit("transaction-writing", serial, partition, value);
      producer.send(new ProducerRecord<>("journal", partition, "k", value), (where, error) -> {
        if (error == null && where.hasOffset()) emit("transaction-wrote", where.offset(), partition, value);
      });
    }
    Thread.sleep(random.nextInt(200));
    if (random.nextInt(4) == 0) {
      producer.abortTransaction();
      emit("transaction-aborted", serial);
    } else {
      emit("transaction-committing", serial);
      producer.commitTransaction();
      emit("transaction-committed", serial);
    }
  }

  /** Markers follow the answer to a commit, and a transaction that met a setback ends by its timeout. */
  static void awaitNoOpenTransaction() throws Exception {
    double deadlineMs = nowMs() + 60_000;
    try (var all = journalReader("read_uncommitted"); var stable = journalReader("read_committed")) {
      while (!all.endOffsets(all.assignment()).equals(stable.endOffsets(all.assignment()))) {
        if (nowMs() > deadlineMs) throw new IllegalStateException("A transaction hangs");
        Thread.sleep(100);
      }
    }
  }

  static KafkaConsumer<String, String> journalReader(String isolationLevel) {
    Map<String, Object> own = Map.of("isolation.level", isolationLevel, "auto.offset.reset", "earliest");
    var consumer = new KafkaConsumer<>(settings(own), new StringDeserializer(), new StringDeserializer());
    consumer.assign(IntStream.range(0, partitionCount).mapToObj(each -> new TopicPartition("journal", each)).toList());
    return consumer;
  }

  static void readCommitted() {
    try (var consumer = journalReader("read_committed")) {
      while (!isOver) {
        for (var record : consumer.poll(Duration.ofMillis(200))) {
          emit("transaction-read", record.offset(), record.partition(), record.value());
        }
      }
    }
  }

  static void listEnds() throws Exception {
    try (Admin admin = Admin.create(settings(Map.of("default.api.timeout.ms", 3000)))) {
      for (int round = 0; !isOver; round++) {
        TopicPartition partition = new TopicPartition("ledger", round % partitionCount);
        double askedAtMs = nowMs();
        try {
          var end = admin.listOffsets(Map.of(partition, OffsetSpec.latest())).partitionResult(partition).get();
          emit("end", partition.partition(), end.leaderEpoch().orElseThrow(), end.offset(), askedAtMs, nowMs());
        } catch (ExecutionException error) {
          if (!(error.getCause() instanceof RetriableException)) throw error;
        }
        Thread.sleep(100);
      }
    }
  }
}
