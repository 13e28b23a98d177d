#pragma once

#include "harness/java.hpp"

inline Words jdk_tool(const std::string& name) {
  return {home_of(21) + "/bin/" + name, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"};
}

// Compiles all that is in a folder of tests/e2e/java.
inline void compile_folder(const std::string& name, const std::string& classes, const Words& options = {}) {
  Words command = jdk_tool("javac") + Words{"-proc:none", "-d", classes} + options;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SOURCE_DIR "/tests/e2e/java/" + name)) {
    if (entry.path().extension() == ".java") command.push_back(entry.path());
  }
  run(command);
}

inline std::string make_jar(const std::string& path, const std::string& classes, const Words& folders,
                            const Words& options = {}) {
  Words command = jdk_tool("jar") + Words{"--create", "--file", path} + options;
  for (const std::string& folder : folders) command = command + Words{"-C", classes, folder};
  run(command);
  return path;
}
