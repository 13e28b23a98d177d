package com.example.tickets;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/** Takes a second connection while it has one, so that enough requests at once exhaust the pool for good. */
record Refunds(Database database, AtomicInteger auditing) {
  Refunds(Database database) {
    this(database, new AtomicInteger());
  }

  boolean refund() throws SQLException {
    try (Connection first = database.source().getConnection()) {
      return Database.ask(first, 100) && audit();
    }
  }

  private boolean audit() throws SQLException {
    auditing.incrementAndGet();
    try (Connection second = database.source().getConnection()) { // audit
      return Database.ask(second, 0);
    } finally {
      auditing.decrementAndGet();
    }
  }
}
