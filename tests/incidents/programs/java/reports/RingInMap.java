package reports;

import java.lang.reflect.Field;
import java.util.Map;
import java.util.WeakHashMap;
import stage.Stage;
import stage.Web;

/** A WeakHashMap that threads share without a lock has a ring in one bucket, so a miss there never returns. */
final class RingInMap {
  static final Map<String, String> labels = new WeakHashMap<>(Map.of("/Aa", "first"));

  private RingInMap() {}

  /** Leaves what two resizes at once can leave, without waiting for that race. */
  static void tieRing() throws ReflectiveOperationException {
    Field table = WeakHashMap.class.getDeclaredField("table");
    table.setAccessible(true);
    for (Object entry : (Object[]) table.get(labels)) {
      if (entry == null) continue;
      Field next = entry.getClass().getDeclaredField("next");
      next.setAccessible(true);
      next.set(entry, entry);
    }
  }

  static String labelOf(String path) {
    return labels.get(path);
  }

  public static void main(String[] arguments) throws Exception {
    tieRing();
    Web.serve(request -> labelOf(request.getRequestURI()));
    Stage.stay();
  }
}
