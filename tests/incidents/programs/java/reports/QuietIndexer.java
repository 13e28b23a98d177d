package reports;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import stage.Stage;
import stage.Web;

/** It watches a folder for files to index, and none comes. Main waits for the signal to shut down. */
final class QuietIndexer {
  static final Queue<Object> files = new ArrayDeque<>();

  private QuietIndexer() {}

  static void watch(Path folder) throws IOException, InterruptedException {
    WatchService watcher = folder.getFileSystem().newWatchService();
    folder.register(watcher, StandardWatchEventKinds.ENTRY_DELETE);
    while (true) {
      WatchKey key = watcher.take();
      synchronized (files) {
        key.pollEvents().forEach(event -> files.add(event.context()));
        files.notifyAll();
      }
      key.reset();
    }
  }

  static Object nextFile() throws InterruptedException {
    synchronized (files) {
      while (files.isEmpty()) files.wait();
      return files.remove();
    }
  }

  static void index() throws InterruptedException {
    while (true) System.out.println(nextFile());
  }

  public static void main(String[] arguments) throws Exception {
    CountDownLatch shutdown = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(shutdown::countDown));
    Stage.platform("watcher", () -> watch(Path.of(".")));
    Stage.several(4, Thread.ofPlatform().name("indexer-", 1), QuietIndexer::index);
    Web.serve(request -> "up");
    shutdown.await();
  }
}
