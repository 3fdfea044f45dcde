import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * CountingProducer BOOTSTRAP TOPIC PARTITIONS: sends 0, 1, 2, ... to the partitions in turn until standard
 * input closes. Prints "PARTITION OFFSET VALUE" for each acknowledgement and "failed ..." for each failure.
 */
public class CountingProducer {
  public static void main(String[] args) throws Exception {
    int partitions = Integer.parseInt(args[2]);
    var inputClosed = new CompletableFuture<Void>();
    Thread.UncaughtExceptionHandler halt = (thread, error) -> {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    };
    Thread.setDefaultUncaughtExceptionHandler(halt);
    new Thread(() -> {
      try {
        System.in.transferTo(OutputStream.nullOutputStream());
        inputClosed.complete(null);
      } catch (Exception error) {
        inputClosed.completeExceptionally(error);
      }
    }).start();

    // With no lingering several batches are in flight at a crash, so that some are stored and sent again.
    Map<String, Object> settings =
        Map.of("bootstrap.servers", args[0], "acks", "all", "enable.idempotence", true, "linger.ms", 0);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (int count = 0; !inputClosed.isDone(); count++) {
        String value = Integer.toString(count);
        producer.send(new ProducerRecord<>(args[1], count % partitions, null, value), (stored, error) ->
            System.out.println(error == null
                ? stored.partition() + " " + stored.offset() + " " + value
                : "failed " + value + " " + error));
        Thread.sleep(1);
      }
    }
  }
}
