package shop;

import com.example.tickets.Database;
import java.util.concurrent.ThreadLocalRandom;
import stage.Stage;
import stage.Web;

/** The incidents on real libraries that the ticket office lacks: `Shop gateway`, or `Shop INCIDENT TOMCAT_SETTING`. */
final class Shop {
  private Shop() {}

  static Database database() {
    return Database.pooled(Integer.parseInt(System.getenv("PGPORT")));
  }

  static Web.Handler handlerFor(String incident) throws Exception {
    Reports reports = new Reports();
    switch (incident) {
      case "lock-query":
        Inventory inventory = new Inventory(database());
        return request -> inventory.reserveWithLock();
      case "logback":
        AuditLog audit = new AuditLog();
        return request -> audit.record("order");
      case "full-heap":
        reports.fillHeap();
        return request -> reports.render();
      case "checksum":
        return request -> Reports.checksum();
      case "silent-partner":
        return request -> reports.fetchPartnerRates();
      case "deadlock":
        return request -> reports.transfer(ThreadLocalRandom.current().nextBoolean());
      default:
        throw new IllegalArgumentException(incident);
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("gateway")) {
      Gateway.serve(database());
    } else {
      Web.serve(handlerFor(arguments[0]), arguments[1]);
    }
    Stage.stay();
  }
}
