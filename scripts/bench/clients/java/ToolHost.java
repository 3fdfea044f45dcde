import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;

/**
 * Runs the main methods of other programs in this one JVM, so that the client is compiled once and stays warm.
 * Each line of standard input is a job: ID, CLASS and arguments, between tabs. A job's output comes back as lines
 * of ID, "out" and text, and then one of ID and "done" or "failed". It exits when standard input closes.
 */
public class ToolHost {
  private static final PrintStream HOST = System.out;
  private static final InheritableThreadLocal<String> JOB_ID = new InheritableThreadLocal<>();

  public static void main(String[] args) throws Exception {
    System.setOut(new PrintStream(new LabelledLines(), true));
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null;) {
      String[] fields = line.split("\t");
      new Thread(() -> run(fields[0], fields[1], Arrays.copyOfRange(fields, 2, fields.length))).start();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void run(String id, String mainClass, String[] args) {
    JOB_ID.set(id);
    try {
      Class.forName(mainClass).getMethod("main", String[].class).invoke(null, (Object) args);
      HOST.println(id + "\tdone");
    } catch (ReflectiveOperationException error) {
      error.printStackTrace();
      HOST.println(id + "\tfailed");
    }
  }

  private static class LabelledLines extends OutputStream {
    private final ThreadLocal<ByteArrayOutputStream> line = ThreadLocal.withInitial(ByteArrayOutputStream::new);

    @Override
    public void write(int character) {
      if (character != '\n') {
        line.get().write(character);
        return;
      }
      HOST.println(JOB_ID.get() + "\tout\t" + line.get());
      line.get().reset();
    }
  }
}
