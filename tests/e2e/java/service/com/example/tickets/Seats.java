package com.example.tickets;

import java.sql.SQLException;

/** A query under our own monitor, whose other users only wait. */
public final class Seats {
  private final Database database;
  private int left = 1_000_000;

  public Seats(Database database) {
    this.database = database;
  }

  public synchronized int book(int milliseconds) throws SQLException {
    database.ask(milliseconds); // book
    return --left;
  }

  synchronized int left() {
    return left;
  }
}
