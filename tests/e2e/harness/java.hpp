// scripts/test.sh says where the JDKs are, in variables such as JAVA21_HOME and JAVA21_0_2_HOME.
#pragma once

#include "tracing.hpp"

// These skip the test if that JDK is missing. A version is a release, or an update such as "21.0.2".
std::string home_of(const std::string& version);
std::string home_of(int version);

class Jvms : public Tracing {
 protected:
  // Compiles a program of tests/e2e/java, and returns the command that runs it on two carriers.
  Words java(const std::string& version, const std::string& program, const Words& flags = {});
  Words java(int version, const std::string& program, const Words& flags = {}) {
    return java(std::to_string(version), program, flags);
  }
  // The flag that loads the program as an agent. A test may have one.
  std::string agent(const std::string& version, const std::string& program = "Agent");
  // Runs a command of javac's, unless another test has. Returns the folder of the classes.
  std::string compile_once(const std::string& name, const Words& command);

 private:
  // Returns the folder of its classes.
  std::string compile(const std::string& version, const std::string& program);
};
