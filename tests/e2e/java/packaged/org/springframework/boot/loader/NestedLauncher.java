package org.springframework.boot.loader;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.SecureClassLoader;

/**
 * Gives classes the code sources that Spring Boot's launcher does: `NestedLauncher FOLDER CLASSES BILLING VENDOR`, with
 * the URL for each of the three parts.
 */
public final class NestedLauncher extends SecureClassLoader {
  private final String[] arguments;

  private NestedLauncher(String[] arguments) {
    super(ClassLoader.getPlatformClassLoader());
    this.arguments = arguments;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    String source = arguments[name.contains(".app.") ? 1 : name.contains(".billing.") ? 2 : 3];
    try {
      byte[] bytes = Files.readAllBytes(Path.of(arguments[0], name.replace('.', '/') + ".class"));
      return defineClass(name, bytes, 0, bytes.length, new CodeSource(URI.create(source).toURL(), (CodeSigner[]) null));
    } catch (IOException missing) {
      throw new ClassNotFoundException(name, missing);
    }
  }

  public static void main(String[] arguments) throws Exception {
    new NestedLauncher(arguments).loadClass("com.example.app.Main").getMethod("main", String[].class).invoke(null, (Object) arguments);
  }
}
