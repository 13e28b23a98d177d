<%@ page import="java.sql.Connection, java.sql.Statement, javax.naming.InitialContext, javax.sql.DataSource" %>
<%
DataSource pool = InitialContext.doLookup("java:comp/env/jdbc/orders");
try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
  statement.executeQuery("select pg_sleep(0.3)");
}
%>
