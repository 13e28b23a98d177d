#include "java.hpp"

#include <algorithm>

std::string home_of(const std::string& version) {
  std::string variable = "JAVA" + version + "_HOME";
  std::ranges::replace(variable, '.', '_');
  const char* home = std::getenv(variable.c_str());
  if (home == nullptr || *home == '\0')
    skip_test("this test needs JDK " + version + "; set " + variable + ", or run scripts/test.sh");
  return home;
}

std::string home_of(int version) { return home_of(std::to_string(version)); }

Words Jvms::java(int version, const std::string& program, const Words& flags) {
  const std::string sources = SOURCE_DIR "/tests/e2e/java/";
  const char* shared = std::getenv("PINTRACE_TEST_CLASSES");  // a folder that lasts for one run of all tests
  const std::string name = program + std::to_string(version);
  const std::string classes = shared != nullptr ? shared + ("/" + name) : scratch / name;
  const Words common{"--enable-preview", "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED"};
  if (!std::filesystem::exists(classes)) {
    // Tests run side by side, so the folder appears only once it is whole. The first to finish provides it.
    const std::string draft = classes + "." + std::to_string(getpid());
    run(Words{home_of(version) + "/bin/javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "--source",
              std::to_string(version), "-d", draft, sources + program + ".java", sources + "Support.java"} +
        common);
    std::error_code another_was_first;
    std::filesystem::rename(draft, classes, another_was_first);
  }
  return Words{home_of(version) + "/bin/java", "--enable-native-access=ALL-UNNAMED",
               std::string("-Dnatives=") + JAVA_NATIVES, "-Djdk.virtualThreadScheduler.parallelism=2",
               "-Xmx512m"} +
         common + Words{"-cp", classes} + flags + Words{program};
}
