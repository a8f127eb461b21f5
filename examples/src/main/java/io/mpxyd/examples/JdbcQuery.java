package io.mpxyd.examples;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Takes HOST:PORT/DATABASE, a user and a query, and prints the first column of its rows. */
public final class JdbcQuery {
  private JdbcQuery() {}

  public static void main(String[] args) throws SQLException {
    String url =
        "jdbc:postgresql://" + args[0] + "?socketFactory=io.mpxyd.socket.ProxySocketFactory";
    try (Connection database =
            DriverManager.getConnection(url, args[1], System.getenv("PGPASSWORD"));
        ResultSet rows = database.createStatement().executeQuery(args[2])) {
      while (rows.next()) {
        System.out.println(rows.getString(1));
      }
    }
  }
}
