package reports;

import org.apache.commons.pool.BasePoolableObjectFactory;
import org.apache.commons.pool.impl.GenericObjectPool;
import stage.Stage;
import stage.Web;

/** Commons Pool waits without a limit by default. A request for /missing returns early, and keeps its object. */
final class UnreturnedObject {
  static final GenericObjectPool<Object> sessions = new GenericObjectPool<>(new BasePoolableObjectFactory<>() {
    @Override
    public Object makeObject() {
      return new Object();
    }
  }, 4);

  private UnreturnedObject() {}

  static String read(String key) throws Exception {
    Object session = sessions.borrowObject();
    if (key.equals("/missing")) return "none";
    Thread.sleep(20);
    sessions.returnObject(session);
    return "value";
  }

  public static void main(String[] arguments) throws Exception {
    Web.serve(request -> read(request.getRequestURI()));
    Stage.stay();
  }
}
