import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** Runs another main class, and halts when standard input closes, so that it never outlives its parent. */
public class Tethered {
  public static void main(String[] args) throws Exception {
    Thread tether = new Thread(Tethered::haltAtEndOfInput, "tether");
    tether.setDaemon(true);
    tether.start();
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  private static void haltAtEndOfInput() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException parentGone) {
      parentGone.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }
}
