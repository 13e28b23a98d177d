import java.io.InputStream;
import java.lang.invoke.MethodHandles;

/**
 * Blocks in a class that is then unloaded, and fills its place with others. It waits for a line before and after, so
 * that the tracer can be stopped meanwhile.
 */
final class Unloading {
  static final class Doomed implements Support.Body {
    @Override
    public void run() {
      for (int count = 0; count <= 20_000; count++) inner(count == 20_000 ? 50_000 : 0);
    }

    static void inner(int microseconds) {
      Support.block(microseconds);
    }
  }

  static final class Intruder implements Support.Body {
    @Override
    public void run() {
      for (int count = 0; count <= 20_000; count++) other(0);
    }

    static void other(int microseconds) {
      Support.block(microseconds);
    }
  }

  static volatile Object kept;

  private Unloading() {}

  static Support.Body define(String name) throws Throwable {
    try (InputStream bytes = Unloading.class.getResourceAsStream("Unloading$" + name + ".class")) {
      Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes.readAllBytes(), true).lookupClass();
      return (Support.Body) hidden.getDeclaredConstructor().newInstance();
    }
  }

  public static void main(String[] arguments) throws Throwable {
    Support.virtual("rehearsal", () -> Support.block(0)).join();
    Support.handshake("ready");
    for (int round = 0; round < 8; round++) Support.virtual("doomed", define("Doomed")).join();
    for (int count = 0; count < 3; count++) System.gc();
    Support.Body[] intruders = new Support.Body[40];
    kept = intruders;
    for (int index = 0; index < intruders.length; index++) Support.virtual("intruder", intruders[index] = define("Intruder")).join();
    Support.handshake("done");
  }
}
