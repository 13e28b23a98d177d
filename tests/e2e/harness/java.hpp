// scripts/test.sh says where the JVMs are, in JAVA17_HOME, JAVA21_HOME and JAVA25_HOME.
#pragma once

#include "tracing.hpp"

std::string home_of(int version);

// Skips without the JDKs, except in CI, where that is a failure.
class Jvms : public Tracing {
 protected:
  void SetUp() override;
  // Compiles a program of tests/e2e/java, and returns the command that runs it on two carriers.
  Words java(int version, const std::string& program, const Words& flags = {});
};
