import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;

/** Has the JVM load the classes of threads anew, as monitoring agents do: twice at once, and then every half second. */
public final class Agent implements ClassFileTransformer {
  private Agent() {}

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> previous, ProtectionDomain domain, byte[] code) {
    return previous != null ? code.clone() : null;
  }

  public static void premain(String options, Instrumentation jvm) throws Exception {
    Class<?>[] classes = {
      Thread.class, Class.forName("java.lang.VirtualThread", false, null), Class.forName("jdk.internal.vm.ThreadContainers")
    };
    jvm.addTransformer(new Agent(), true);
    jvm.retransformClasses(classes);
    jvm.retransformClasses(classes);
    Thread.ofPlatform().name("agent").daemon().start(() -> {
      try {
        for (; ; Thread.sleep(500)) jvm.retransformClasses(classes);
      } catch (InterruptedException | UnmodifiableClassException failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    });
  }
}
