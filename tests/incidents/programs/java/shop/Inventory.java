package shop;

import com.example.tickets.Database;
import java.sql.SQLException;
import java.util.concurrent.locks.ReentrantLock;

/** A slow query under a lock that does not pin. */
final class Inventory {
  private final Database database;
  private final ReentrantLock lock = new ReentrantLock();

  Inventory(Database database) {
    this.database = database;
  }

  boolean reserveWithLock() throws SQLException {
    lock.lock();
    try {
      return database.ask(300);
    } finally {
      lock.unlock();
    }
  }
}
