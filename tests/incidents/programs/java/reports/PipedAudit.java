package reports;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Timer;
import java.util.TimerTask;
import stage.Stage;
import stage.Web;

/** A thread reads audit lines from a piped stream, to which a timer writes once an hour. */
final class PipedAudit {
  private PipedAudit() {}

  static void ship(PipedInputStream pipe) throws IOException {
    BufferedReader lines = new BufferedReader(new InputStreamReader(pipe, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) System.out.println(line);
  }

  public static void main(String[] arguments) throws Exception {
    PipedInputStream in = new PipedInputStream();
    PipedOutputStream out = new PipedOutputStream(in);
    Stage.platform("shipper", () -> ship(in));
    new Timer("audit").schedule(new TimerTask() {
      @Override
      public void run() {
        Stage.unchecked(() -> out.write("audited\n".getBytes(StandardCharsets.UTF_8))).run();
      }
    }, 0, 3_600_000);
    Web.serve(request -> "up");
    Thread.currentThread().join();
  }
}
