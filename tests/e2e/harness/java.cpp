#include "java.hpp"

#include <algorithm>
#include <fstream>

std::string home_of(const std::string& version) {
  std::string variable = "JAVA" + version + "_HOME";
  std::ranges::replace(variable, '.', '_');
  const char* home = std::getenv(variable.c_str());
  if (home == nullptr || *home == '\0')
    skip_test("this test needs JDK " + version + "; set " + variable + ", or run scripts/test.sh");
  return home;
}

std::string home_of(int version) { return home_of(std::to_string(version)); }

namespace {

const Words kCommonFlags{"--enable-preview", "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED"};

}  // namespace

std::string Jvms::compile_once(const std::string& name, const Words& command) {
  const char* shared = std::getenv("PINTRACE_TEST_CLASSES");  // a folder that lasts for one run of all tests
  std::string classes = shared != nullptr ? shared + ("/" + name) : scratch / name;
  if (!std::filesystem::exists(classes)) {
    // Tests run side by side, so the folder appears only once it is whole. The first to finish provides it.
    const std::string draft = classes + "." + std::to_string(getpid());
    run(command + Words{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d", draft});
    std::error_code another_was_first;
    std::filesystem::rename(draft, classes, another_was_first);
  }
  return classes;
}

std::string Jvms::compile(const std::string& version, const std::string& program) {
  const std::string sources = SOURCE_DIR "/tests/e2e/java/";
  const std::string release = version.substr(0, version.find('.'));
  return compile_once(program + release, Words{home_of(version) + "/bin/javac", "--source", release,
                                               sources + program + ".java", sources + "Support.java"} +
                                             kCommonFlags);
}

std::string Jvms::agent(const std::string& version, const std::string& program) {
  const std::string jar = scratch / "agent.jar";
  if (!std::filesystem::exists(jar)) {
    std::ofstream(scratch / "manifest")
        << "Premain-Class: " << program << "\nCan-Retransform-Classes: true\n";
    run({home_of(version) + "/bin/jar", "-J-XX:TieredStopAtLevel=1", "--create", "--file", jar, "--manifest",
         scratch / "manifest", "-C", compile(version, program), program + ".class"});
  }
  return "-javaagent:" + jar;
}

Words Jvms::java(const std::string& version, const std::string& program, const Words& flags) {
  return Words{home_of(version) + "/bin/java", "--enable-native-access=ALL-UNNAMED",
               std::string("-Dnatives=") + JAVA_NATIVES, "-Djdk.virtualThreadScheduler.parallelism=2",
               "-Xmx512m"} +
         kCommonFlags + Words{"-cp", compile(version, program)} + flags + Words{program};
}
