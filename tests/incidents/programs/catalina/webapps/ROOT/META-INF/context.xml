<Context>
  <Resource name="jdbc/orders" type="javax.sql.DataSource" driverClassName="org.postgresql.Driver"
            url="jdbc:postgresql://127.0.0.1:${PGPORT}/postgres" username="${PGUSER}"/>
</Context>
