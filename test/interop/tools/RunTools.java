import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.utils.internals.Exit;

/**
 * Runs Kafka's tools one after another in this JVM, which saves starting one for each. A line of standard input
 * has the class, the tool's input and its arguments. The answer has the exit code, the output and the errors.
 * Tabs part the fields, and the streams are in base64.
 */
public class RunTools {
  private static final int RUNNING = -1;

  public static void main(String[] args) throws Exception {
    var answers = System.out;
    var jobs = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = jobs.readLine()) != null;) {
      String[] fields = line.split("\t", -1);
      var output = new ByteArrayOutputStream();
      var errors = new ByteArrayOutputStream();
      System.setIn(new ByteArrayInputStream(Base64.getDecoder().decode(fields[1])));
      System.setOut(new PrintStream(output, true));
      System.setErr(new PrintStream(errors, true));
      int exitCode = run(fields[0], Arrays.copyOfRange(fields, 2, fields.length));
      var encoder = Base64.getEncoder();
      answers.println(
          exitCode + "\t" + encoder.encodeToString(output.toByteArray()) + "\t"
              + encoder.encodeToString(errors.toByteArray()));
    }
    Runtime.getRuntime().halt(0);
  }

  private static int run(String mainClass, String[] args) throws Exception {
    var exitCode = new AtomicInteger(RUNNING);
    var hooks = new ArrayList<Runnable>();
    Exit.setShutdownHookAdder((name, hook) -> hooks.add(hook));
    Exit.setExitProcedure((code, message) -> {
      if (!exitCode.compareAndSet(RUNNING, code)) throw new Error("Exited");
      hooks.forEach(Runnable::run);
      // A real exit prints nothing more, whatever catches this.
      System.setOut(new PrintStream(new ByteArrayOutputStream()));
      System.setErr(new PrintStream(new ByteArrayOutputStream()));
      throw new Error("Exited");
    });
    try {
      Class.forName(mainClass).getMethod("main", String[].class).invoke(null, (Object) args);
      if (exitCode.compareAndSet(RUNNING, 0)) hooks.forEach(Runnable::run);
    } catch (InvocationTargetException error) {
      if (exitCode.compareAndSet(RUNNING, 1)) error.getCause().printStackTrace();
    }
    return exitCode.get();
  }
}
