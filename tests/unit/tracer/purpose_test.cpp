// What a wait is for, by its kind and the shape of the code around it.
#include <gmock/gmock.h>

#include "diagnosis/waits/purpose.hpp"
#include "support/made_up_service.hpp"

namespace pintrace::purpose_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::IsEmpty;

using Use = Purpose::Use;
using Shapes = std::vector<CallShape>;

// `while (true) work(wait());`
constexpr CallShape kFetchingLoop{.in_loop = true, .loop_calls_more = true, .uses_result = true};
// `while (true) { wait(); work(); }`
constexpr CallShape kEndlessLoop{.in_loop = true, .loop_calls_more = true};

// The shapes are those of the innermost frames, and the other frames have straight code.
Place place_with(Shapes shapes, std::size_t frames = 8, FrameOrigin origin = FrameOrigin::own) {
  Stack stack;
  for (std::size_t depth = 0; depth < frames; ++depth)
    stack.frames.push_back({"f" + std::to_string(depth), "app.py", 7, "app", 0, origin});
  if (!shapes.empty()) shapes.resize(frames);
  return {.stack = std::make_shared<const Stack>(std::move(stack)), .shapes = std::move(shapes)};
}

Use use_at(const Place& place, const Actor& actor, const Descriptor* descriptor = nullptr) {
  return purpose_of(actor, place, descriptor).use;
}
Use use_in(Shapes shapes, WaitKind kind) { return use_at(place_with(std::move(shapes)), {.kind = kind}); }

TEST(Purposes, SomeKindsOfWaitAreAlwaysIdleAndOthersNever) {
  for (const WaitKind kind : {WaitKind::connection, WaitKind::selector, WaitKind::timer})
    EXPECT_EQ(use_in(Shapes(1), kind), Use::idle_by_kind) << name_of(kind);
  for (const WaitKind kind : {WaitKind::monitor, WaitKind::lock, WaitKind::class_init, WaitKind::pool})
    EXPECT_EQ(use_in({kFetchingLoop}, kind), Use::work) << name_of(kind);
}

TEST(Purposes, AWaitWithOnlyTheRuntimesFramesIsIdleIfTheStackIsWhole) {
  Place place = place_with({}, 3, FrameOrigin::runtime);
  EXPECT_EQ(use_at(place, {.kind = WaitKind::condition}), Use::idle_by_kind);
  place.stack = std::make_shared<const Stack>(Stack{place.stack->frames, true});
  EXPECT_EQ(use_at(place, {.kind = WaitKind::condition}), Use::work);
}

TEST(Purposes, ALibrarysWaitForWorkIsIdleUnlessItHoldsALoopOrTheExit) {
  Place place = place_with({});
  place.awaits_work = true;
  EXPECT_EQ(use_at(place, {.kind = WaitKind::condition}), Use::idle_by_kind);
  EXPECT_EQ(use_at(place, {.kind = WaitKind::condition, .holds_loop = true}), Use::work);
  EXPECT_EQ(use_at(place, {.kind = WaitKind::condition, .duty = Duty::shutdown}), Use::work);
}

TEST(Purposes, ATaskWithNoneOfTheUsersCodeServes) {
  const Actor task{.kind = WaitKind::future, .is_task = true};
  EXPECT_EQ(use_at(place_with(Shapes(1), 3, FrameOrigin::library), task), Use::serves);
  EXPECT_EQ(use_at(place_with(Shapes(1), 3), task), Use::work);
}

TEST(Purposes, AWaitServesIfItFetchesALoopsNextItem) {
  for (const WaitKind kind : {WaitKind::queue, WaitKind::condition, WaitKind::future, WaitKind::socket}) {
    SCOPED_TRACE(name_of(kind));
    EXPECT_EQ(use_in({kFetchingLoop}, kind), Use::serves);
    EXPECT_EQ(use_in({{}, kFetchingLoop}, kind), Use::serves) << "through a helper";
    EXPECT_EQ(use_in(Shapes(1), kind), Use::work) << "without a loop";
    EXPECT_EQ(use_in({{}, {.in_loop = true, .uses_item = true}}, kind), Use::work) << "on an item";
    EXPECT_EQ(use_in({kFetchingLoop, {.uses_result = true}}, kind), Use::work) << "for a caller's result";
  }
}

TEST(Purposes, AResultThatALoopDoesNotUseIsAStepOfItsWork) {
  EXPECT_EQ(use_in({kEndlessLoop}, WaitKind::future), Use::work);
  EXPECT_EQ(use_in({kEndlessLoop}, WaitKind::condition), Use::serves);
}

TEST(Purposes, ALoopThatTakesNoResultMustBeNear) {
  EXPECT_EQ(use_in({{}, {}, {}, kEndlessLoop}, WaitKind::condition), Use::serves);
  EXPECT_EQ(use_in({{}, {}, {}, {}, kEndlessLoop}, WaitKind::condition), Use::work);
  EXPECT_EQ(use_in({{}, {}, {}, {}, kFetchingLoop}, WaitKind::condition), Use::serves);
}

TEST(Purposes, AGuardedWaitServesOnlyInsideALoopThatFetches) {
  CallShape guard = kPollingLoop;
  EXPECT_EQ(use_in({guard}, WaitKind::condition), Use::work);
  guard.in_outer_loop = true;
  EXPECT_EQ(use_in({guard}, WaitKind::condition), Use::serves);
  guard.uses_outer_item = true;
  EXPECT_EQ(use_in({guard}, WaitKind::condition), Use::work);
}

TEST(Purposes, AnExecutorsLoopDoesNotMakeItsJobIdle) {
  Place place = place_with({{}, kEndlessLoop});
  Stack stack = *place.stack;
  stack.frames[1].origin = FrameOrigin::runtime;
  place.stack = std::make_shared<const Stack>(std::move(stack));
  EXPECT_EQ(use_at(place, {.kind = WaitKind::latch}), Use::work);
}

TEST(Purposes, AThreadThatHasDoneNothingButTakeFromAQueueServes) {
  EXPECT_EQ(use_at(place_with(Shapes(1), 2), {.kind = WaitKind::queue}), Use::serves);
  EXPECT_EQ(use_at(place_with(Shapes(1), 3), {.kind = WaitKind::queue}), Use::work);
}

TEST(Purposes, AQueueOrSemaphoreThatGetsItsItemBackIsAPool) {
  CallShape borrowing = kFetchingLoop;
  borrowing.gives_back = true;
  EXPECT_EQ(purpose_of({.kind = WaitKind::queue}, place_with({borrowing}), nullptr).kind, WaitKind::pool);
  EXPECT_EQ(use_in({borrowing}, WaitKind::queue), Use::work);
  EXPECT_EQ(use_in({borrowing}, WaitKind::semaphore), Use::work);
  EXPECT_EQ(use_in({kFetchingLoop}, WaitKind::semaphore), Use::serves);
}

TEST(Purposes, ABriefSleepPollsIfItsLoopCanEndAndWorkFollows) {
  const auto use_of_sleep = [](Shapes shapes, Nanos length) {
    return use_at(place_with(std::move(shapes)), {.timeout = length, .kind = WaitKind::sleep, .timed = true});
  };
  EXPECT_EQ(use_of_sleep({kPollingLoop}, 2s), Use::polls);
  EXPECT_EQ(use_of_sleep({kPollingLoop}, 2s + 1ms), Use::serves);
  EXPECT_EQ(use_of_sleep({kEndlessLoop}, 1s), Use::serves);
  const CallShape last_thing{.in_loop = true, .loop_can_end = true};
  EXPECT_EQ(use_of_sleep({last_thing}, 1s), Use::serves);
  EXPECT_EQ(use_of_sleep({last_thing, {.goes_on = true}}, 1s), Use::polls);
}

TEST(Purposes, TheMainThreadKeepsTheProgramAliveUnlessItWantsAResult) {
  const Place place = place_with(Shapes(1));
  for (const WaitKind kind : {WaitKind::latch, WaitKind::condition, WaitKind::thread, WaitKind::child}) {
    EXPECT_EQ(use_at(place, {.kind = kind, .duty = Duty::main}), Use::keeps_alive) << name_of(kind);
    EXPECT_EQ(use_at(place, {.kind = kind}), Use::work) << name_of(kind);
  }
  EXPECT_EQ(use_at(place, {.kind = WaitKind::future, .duty = Duty::main}), Use::work);
}

TEST(Purposes, OfASocketGoByWhoOpenedItAndWhoseTurnItIs) {
  const Actor reader{.kind = WaitKind::socket}, writer{.kind = WaitKind::socket, .sends = true};
  const auto connection = [](bool inbound, Turn turn) {
    return Descriptor{WaitKind::socket, "tcp", inbound, turn, 0, {}};
  };
  const Descriptor client = connection(true, Turn::theirs), asked = connection(false, Turn::theirs),
                   feed = connection(false, Turn::ours);
  for (const Place& place : {place_with({kEndlessLoop}), place_with({})}) {
    EXPECT_EQ(use_at(place, reader, &client), Use::idle_by_kind);
    EXPECT_EQ(use_at(place, writer, &client), Use::work);
    EXPECT_EQ(use_at(place, reader, &asked), Use::work);
    EXPECT_EQ(use_at(place, reader, &feed), Use::serves);
  }
}

TEST(Purposes, AWaitForALockIsIdleOnlyBehindAHolderThatIsIdleInTheSameFunction) {
  const auto findings_behind = [](const std::string& function, const std::string& file) {
    Service service = Service::listening();
    service.add_thread({"admit", 7}, WaitKind::lock).resource = 1;
    const Actor& holder = service.add_thread({function, 8}, WaitKind::connection);
    service.edit_place(holder).stack = std::make_shared<const Stack>(Stack{{{function, file, 8, "app"}}});
    service.give_lock(1, {holder.key});
    return service.findings();
  };
  EXPECT_THAT(findings_behind("admit", "app.cpp"), IsEmpty());
  EXPECT_THAT(findings_behind("admit", "other.cpp"), ElementsAre("stuck admit:8"));
  EXPECT_THAT(findings_behind("listen", "app.cpp"), ElementsAre("stuck listen:8"));
}

TEST(Purposes, ALibrarysOwnThreadThatReadsInItsOutermostLoopServes) {
  const Actor reader{.kind = WaitKind::socket};
  const Descriptor asked{WaitKind::socket, "tcp", false, Turn::theirs, 0, {}};
  EXPECT_EQ(use_at(place_with({kEndlessLoop}, 2, FrameOrigin::library), reader, &asked), Use::serves);
  EXPECT_EQ(use_at(place_with({kEndlessLoop}, 3, FrameOrigin::library), reader, &asked), Use::work);
  EXPECT_EQ(use_at(place_with({kEndlessLoop}, 2), reader, &asked), Use::work);
}

TEST(Purposes, ALoopOnlyPollsIfItCallsNothingElseAndIsAStepOfOtherWork) {
  const auto only_polls = [](CallShape loop, std::size_t frames) {
    return purpose_of({.kind = WaitKind::sleep}, place_with({loop}, frames), nullptr).only_polls;
  };
  CallShape loop = kPollingLoop;
  EXPECT_TRUE(only_polls(loop, 3));
  EXPECT_FALSE(only_polls(loop, 2));
  loop.loop_calls_more = true;
  EXPECT_FALSE(only_polls(loop, 3));
}

TEST(Purposes, ALatchInAThreadsFirstFunctionSupervisesUnlessAnExecutorHasCalledThat) {
  const auto supervises_over = [](std::size_t runtime_frames) {
    Stack stack = *place_with({}, 1 + runtime_frames, FrameOrigin::runtime).stack;
    stack.frames.front().origin = FrameOrigin::own;
    const Place place{.stack = std::make_shared<const Stack>(std::move(stack))};
    return purpose_of({.kind = WaitKind::latch}, place, nullptr).supervises;
  };
  EXPECT_TRUE(supervises_over(3));
  EXPECT_FALSE(supervises_over(4));
}

TEST(Purposes, OnlyTheMainThreadMayJoinItself) {
  Service service = Service::listening();
  Actor& thread = service.add_thread({"start"}, WaitKind::thread);
  thread.resource = 1;
  service.snapshot.resources[1] = {.kind = WaitKind::thread, .name = "Thread", .holder = {thread.key}};
  EXPECT_THAT(service.findings(), ElementsAre("deadlocked start:7"));
  thread.duty = Duty::main;
  EXPECT_THAT(service.findings(), IsEmpty());
}

}  // namespace
}  // namespace pintrace::purpose_test
