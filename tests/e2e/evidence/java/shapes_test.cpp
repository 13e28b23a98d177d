#include "java_reading.hpp"

namespace {

using namespace pintrace;

std::string words_of(const CallShape& shape) {
  std::string words;
  for (const auto& [is_set, word] : {std::pair(shape.in_loop, " loop"),
                                     {shape.loop_can_end, " ends"},
                                     {shape.loop_calls_more, " more"},
                                     {shape.in_outer_loop, " outer"},
                                     {shape.goes_on, " on"},
                                     {shape.uses_result, " result"},
                                     {shape.uses_item, " item"},
                                     {shape.uses_outer_item, " outer_item"},
                                     {shape.gives_back, " back"}}) {
    if (is_set) words += word;
  }
  return words;
}

class JavaShapes : public JavaReading {
 protected:
  // A thread's name is a label, a colon, and the shape of the call in which it waits.
  void expect_shapes_as_named(int count) {
    for (const Actor& actor : snapshot.actors) {
      const std::string name = snapshot.name_of(actor).name;
      if (name.find(':') == std::string::npos) continue;
      --count;
      EXPECT_EQ(name.substr(0, name.find(':') + 1) + words_of(place_of(name).shapes.at(0)), name);
    }
    EXPECT_EQ(count, 0);
  }
};

TEST_P(JavaShapes, FollowFromWhatJavacHasWritten) {
  read("Shapes");
  expect_shapes_as_named(29);
  EXPECT_EQ(place_of("deep").shapes.size(), Place::kMostShapes);
}

// It puts a loop's test after the body.
TEST_P(JavaShapes, AreTheSameFromEclipsesCompiler) {
  const std::string programs = SOURCE_DIR "/tests/e2e/evidence/java/programs";
  run({home_of(17) + "/bin/java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/eclipse-jdt-core.jar",
       "org.eclipse.jdt.internal.compiler.batch.Main", "-17", "-nowarn", "-proc:none", "-preserveAllLocals",
       "-d", scratch / "classes", programs + "/Shapes.java", programs + "/Cast.java"});
  read_command({home_of(GetParam()) + "/bin/java", "-cp", scratch / "classes", "Shapes"});
  expect_shapes_as_named(29);
}

ON_EACH_JDK(JavaShapes);

}  // namespace
