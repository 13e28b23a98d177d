package reports;

import java.util.List;
import java.util.stream.IntStream;

/** A static initializer runs a parallel stream, whose helpers need the class that it initializes. */
final class ParallelInitializer {
  private ParallelInitializer() {}

  private static final class Catalog {
    static final List<Integer> SHAPES = computeShapes();

    static List<Integer> computeShapes() {
      return IntStream.range(0, 16).parallel().mapToObj(Catalog::shape).toList();
    }

    static int shape(int number) {
      try {
        Thread.sleep(50);
      } catch (InterruptedException interrupted) {
        throw new IllegalStateException(interrupted);
      }
      return number;
    }
  }

  public static void main(String[] arguments) {
    System.out.println("ready");
    System.out.println(Catalog.SHAPES);
  }
}
