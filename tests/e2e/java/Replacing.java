import java.lang.instrument.Instrumentation;

/**
 * Its own agent. In each round it has one class loaded anew, whose methods take the memory that another's have left, and blocks in
 * it, in a thread of the class's name.
 */
public final class Replacing {
  static final class Apple implements Support.Body {
    @Override
    public void run() {
      Support.block(30_000);
    }
  }

  static final class Berry implements Support.Body {
    @Override
    public void run() {
      Support.block(30_000);
    }
  }

  static final class Chard implements Support.Body {
    @Override
    public void run() {
      Support.block(30_000);
    }
  }

  static Instrumentation jvm;

  private Replacing() {}

  public static void premain(String options, Instrumentation given) {
    jvm = given;
  }

  public static void main(String[] arguments) throws Throwable {
    Support.Body[] bodies = {new Apple(), new Berry(), new Chard()};
    Support.virtual("rehearsal", () -> Support.block(0)).join();
    for (int round = 0; ; round++) {
      Support.handshake("ready");
      Support.Body body = bodies[round % bodies.length];
      jvm.retransformClasses(body.getClass());
      System.gc();
      Support.virtual(body.getClass().getSimpleName() + round, body).join();
    }
  }
}
