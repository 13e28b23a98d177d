package field;

import java.util.List;
import stage.Stage;

/** With -Djdk.reflect.useNativeAccessorOnly=true, a native frame 14 calls further out makes Object.wait pin. */
final class WaitUnderNative {
  private WaitUnderNative() {}

  static final class Reply {
    synchronized void await() throws InterruptedException {
      wait(4000);
    }
  }

  static void filter(int left) throws InterruptedException {
    if (left > 0) {
      filter(left - 1);
    } else {
      new Reply().await();
    }
  }

  public static void endpoint() throws InterruptedException {
    filter(11);
  }

  static void dispatch() throws ReflectiveOperationException {
    WaitUnderNative.class.getMethod("endpoint").invoke(null);
  }

  public static void main(String[] arguments) throws Exception {
    List<Thread> requests = Stage.several(200, Thread.ofVirtual().name("request-", 0), WaitUnderNative::dispatch);
    Stage.await(() -> requests.stream().filter(request -> request.getState() == Thread.State.TIMED_WAITING).count() == 2);
    System.gc();
    Stage.ready(requests);
  }
}
