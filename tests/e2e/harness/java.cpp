#include "java.hpp"

std::string home_of(int version) {
  const char* home = std::getenv(("JAVA" + std::to_string(version) + "_HOME").c_str());
  return home != nullptr ? home : "";
}

void Jvms::SetUp() {
  Tracing::SetUp();
  if (!home_of(17).empty() && !home_of(21).empty() && !home_of(25).empty()) return;
  const char* how =
      "set JAVA17_HOME, JAVA21_HOME and JAVA25_HOME, or install micromamba and run scripts/test.sh";
  ASSERT_STRNE(std::getenv("CI"), "true") << how;
  GTEST_SKIP() << how;
}

Words Jvms::java(int version, const std::string& program, const Words& flags) {
  const std::string sources = SOURCE_DIR "/tests/e2e/java/";
  const char* shared = std::getenv("PINTRACE_TEST_CLASSES");  // a folder that lasts for one run of all tests
  const std::string name = program + std::to_string(version);
  const std::string classes = shared != nullptr ? shared + ("/" + name) : scratch / name;
  const Words common{"--enable-preview", "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED", "-cp",
                     classes};
  if (!std::filesystem::exists(classes)) {
    run(Words{home_of(version) + "/bin/javac", "--source", std::to_string(version), "-d", classes,
              sources + program + ".java", sources + "Support.java"} +
        common);
  }
  return Words{home_of(version) + "/bin/java", "--enable-native-access=ALL-UNNAMED",
               std::string("-Dnatives=") + JAVA_NATIVES, "-Djdk.virtualThreadScheduler.parallelism=2",
               "-Xmx512m"} +
         common + flags + Words{program};
}
