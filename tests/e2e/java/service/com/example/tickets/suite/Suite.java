package com.example.tickets.suite;

import com.example.tickets.Database;
import com.example.tickets.Seats;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The service's own tests, against a database that answers at once: `Suite NAME DATABASE_PORT`. */
public final class Suite {
  private Suite() {}

  private static void onVirtualThreads(int count, Callable<?> task) throws Exception {
    try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<?> result : executor.invokeAll(Collections.nCopies(count, task))) result.get();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Database database = Database.pooled(Integer.parseInt(arguments[1]));
    Seats seats = new Seats(database);
    switch (arguments[0]) {
      case "pinning" -> {
        for (int count = 0; count < 20; count++) onVirtualThreads(1, () -> seats.book(1));
      }
      case "clean" -> onVirtualThreads(50, () -> database.ask(1));
      default -> seats.book(100);
    }
  }
}
