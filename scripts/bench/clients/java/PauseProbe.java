import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * PauseProbe BOOTSTRAP TOPIC [GROUP PROTOCOL]: works on one partition at the client's default settings, and finds the
 * longest time between two successes. Without a group a success is an acknowledged write; with one it is a
 * record consumed and committed.
 *
 * <p>Prints "ready" once warm. The caller then causes the fault and closes standard input. The probe goes on
 * for some more steps, which cannot succeed before the cluster has recovered, and prints "RECORDS PAUSE_MS".
 */
public class PauseProbe {
  private static final int WARM_UP_SUCCESSES = 100;
  private static final int STEPS_AFTER_FAULT = 50;
  private static final int STEP_MS = 5;

  private static volatile boolean faultCaused;
  private static int successes;
  private static long lastSuccessNanos;
  private static long longestPauseNanos;

  private interface Step {
    void run() throws Exception;
  }

  public static void main(String[] args) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
    new Thread(PauseProbe::awaitFault).start();
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      var record = new ProducerRecord<String, String>(args[1], "probe");
      if (args.length > 2) consumeAndCommit(args[0], args[2], args[3], producer, record);
      else write(producer, record);
    }
    System.out.println(successes + " " + longestPauseNanos / 1e6);
  }

  private static void write(KafkaProducer<String, String> producer, ProducerRecord<String, String> record)
      throws Exception {
    repeat(() -> producer.send(record, (stored, error) -> {
      if (error == null) succeed();
      else fail(error);
    }));
  }

  private static void consumeAndCommit(
      String bootstrap, String group, String protocol,
      KafkaProducer<String, String> producer, ProducerRecord<String, String> record) throws Exception {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", bootstrap, "group.id", group, "group.protocol", protocol,
        "auto.offset.reset", "earliest", "enable.auto.commit", false);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(record.topic()));
      repeat(() -> {
        producer.send(record);
        producer.flush();
        int received = 0;
        while (received == 0) received = consumer.poll(Duration.ofSeconds(1)).count();
        if (received != 1) throw new IllegalStateException("Received " + received + " records for one sent");
        consumer.commitSync();
        succeed();
      });
      var partition = new TopicPartition(record.topic(), 0);
      long committed = consumer.committed(consumer.assignment()).get(partition).offset();
      if (committed != successes) throw new IllegalStateException("Committed " + committed + " of " + successes);
    }
  }

  private static void repeat(Step step) throws Exception {
    for (int remaining = STEPS_AFTER_FAULT; remaining > 0; remaining -= faultCaused ? 1 : 0) {
      step.run();
      Thread.sleep(STEP_MS);
    }
  }

  private static synchronized void succeed() {
    long now = System.nanoTime();
    successes++;
    if (successes == WARM_UP_SUCCESSES) System.out.println("ready");
    if (successes > WARM_UP_SUCCESSES) longestPauseNanos = Math.max(longestPauseNanos, now - lastSuccessNanos);
    lastSuccessNanos = now;
  }

  private static void awaitFault() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
      faultCaused = true;
    } catch (Exception error) {
      fail(error);
    }
  }

  private static void fail(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
