package reports;

import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import stage.Stage;
import stage.Web;

/** A handler writes a whole file into a piped stream before it reads any. Small files fit. */
final class PipedDownload {
  private PipedDownload() {}

  static int download(int size) throws IOException {
    try (PipedInputStream in = new PipedInputStream()) {
      try (PipedOutputStream out = new PipedOutputStream(in)) {
        out.write(new byte[size]);
      }
      return in.readAllBytes().length;
    }
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> download(Integer.parseInt(request.getParameter("size"))));
    Stage.stay();
  }
}
