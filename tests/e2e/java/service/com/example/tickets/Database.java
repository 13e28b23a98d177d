package com.example.tickets;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** The helper that all queries go through, and that is to blame for none of them. */
public record Database(DataSource source) {
  static final int POOL_SIZE = 6;

  static String url(int port) {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=tickets&sslmode=disable";
  }

  public static Database pooled(int port) {
    HikariConfig pool = new HikariConfig();
    pool.setJdbcUrl(url(port));
    pool.setMaximumPoolSize(POOL_SIZE);
    return new Database(new HikariDataSource(pool));
  }

  public boolean ask(int milliseconds) throws SQLException {
    try (Connection connection = source.getConnection()) {
      return ask(connection, milliseconds);
    }
  }

  static boolean ask(Connection connection, int milliseconds) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.execute("select pg_sleep(" + milliseconds + " / 1000.0)");
    }
  }
}
