#include "java_reading.hpp"

namespace {

using namespace pintrace;

class JavaRunning : public JavaReading {
 protected:
  void expect_stack_of_spinner() {
    EXPECT_EQ(thread("spinner").kind, WaitKind::running);
    const Stack& stack = *place_of("spinner").stack;
    EXPECT_FALSE(stack.truncated);
    const auto own = std::ranges::find(stack.frames, FrameOrigin::own, &Frame::origin);
    ASSERT_NE(own, stack.frames.end());
    EXPECT_EQ(own->function, "Spinning.backtrack");
    EXPECT_EQ(own->line, 11);
  }
};

TEST_P(JavaRunning, ACompiledThreadHasItsStack) {
  read("Spinning");
  expect_stack_of_spinner();
  snapshot = reader->look_again({});
  EXPECT_EQ(thread("spinner").place, 0U);
}

TEST_P(JavaRunning, AnInterpretedThreadHasItsStack) {
  read("Spinning", {}, {"-Xint"});
  expect_stack_of_spinner();
}

ON_EACH_JDK(JavaRunning);

}  // namespace
