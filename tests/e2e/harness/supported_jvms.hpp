// The JVMs that the tests run. The manual's table must say the same.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "child.hpp"

struct JavaCollector {
  std::string name;  // as a dump has it
  Words flags;
};

struct JavaRelease {
  std::string version;
  std::vector<JavaCollector> collectors;  // every run of the tests has the first, and a full one has them all
};

inline std::vector<JavaRelease> supported_jvms() {
  const JavaCollector g1{"G1", {"-XX:+UseG1GC"}};
  const JavaCollector parallel{"Parallel", {"-XX:+UseParallelGC"}};
  const JavaCollector serial{"Serial", {"-XX:+UseSerialGC"}};
  const JavaCollector shenandoah{"Shenandoah", {"-XX:+UseShenandoahGC"}};
  const JavaCollector generational_shenandoah{"generational Shenandoah",
                                              {"-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"}};
  const JavaCollector single_zgc{"ZGC", {"-XX:+UseZGC"}};
  const JavaCollector chosen_zgc{"generational ZGC", {"-XX:+UseZGC", "-XX:+ZGenerational"}};
  const JavaCollector default_zgc{"generational ZGC", {"-XX:+UseZGC"}};
  return {
      {"21.0.2", {g1}},     {"21", {single_zgc, chosen_zgc, g1, parallel, serial, shenandoah}},
      {"22", {chosen_zgc}}, {"23", {shenandoah}},
      {"24", {parallel}},   {"25", {default_zgc, g1, parallel, serial, shenandoah, generational_shenandoah}}};
}

inline std::string name_of_release(const testing::TestParamInfo<JavaRelease>& given) {
  std::string name = given.param.version;
  std::ranges::replace(name, '.', '_');
  return name;
}
