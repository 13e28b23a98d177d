package com.example.tickets;

import java.sql.Connection;
import java.sql.SQLException;
import org.apache.commons.dbcp.BasicDataSource;

/** An old pool, which waits for its one connection in Object.wait. */
final class Archive {
  private final BasicDataSource pool = new BasicDataSource();

  Archive(int port) {
    pool.setDriverClassName("org.postgresql.Driver");
    pool.setUrl(Database.url(port));
    pool.setMaxActive(1);
  }

  boolean search() throws SQLException {
    try (Connection connection = pool.getConnection()) { // search
      return Database.ask(connection, 30);
    }
  }
}
