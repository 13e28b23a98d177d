#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bpf/runtimes/green_copy.h"
#include "runtimes/event_basics.hpp"
#include "runtimes/green/green_decoder.hpp"
#include "runtimes/green/records.hpp"
#include "session/capture/timeline.hpp"
#include "system/process/proc.hpp"
#include "system/symbols/function_name.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

template <class T>
void put(MemoryImage& image, Address address, const T& value) {
  image.add(address, std::as_bytes(std::span(&value, 1)));
}

TEST(FunctionNames, LoseTheirSignatures) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"load_config(int, char const*)", "load_config"},
      {"(anonymous namespace)::Cache::get[abi:cxx11](int) const &", "(anonymous namespace)::Cache::get"},
      {"std::vector<int> app::sorted<std::less<int>, void (*)(int)>(int)",
       "app::sorted<std::less<int>, void (*)(int)>"},
      {"serve(int)::{lambda(long)#1}::operator()(long) const", "serve::{lambda(long)#1}::operator()"},
      {"bool app::operator< <int>(A, A)", "app::operator< <int>"},
      {"Ptr::operator->() const", "Ptr::operator->"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"app::operators(int) [clone .cold]", "app::operators"}};
  for (const auto& [demangled, name] : cases) EXPECT_EQ(without_signature(demangled), name);
  EXPECT_EQ(function_name("_ZN3app4loadEi.isra.0"), "app::load");
  EXPECT_EQ(function_name("read@@GLIBC_2.2.5"), "read");
  EXPECT_EQ(function_name("f"), "f");
}

TEST(ProcessNames, KeepTheirOwnNewlines) {
  const auto pid = static_cast<Pid>(getpid());
  const std::string before = process_name(pid);
  for (const char* name : {"two\nlines", "\nwrapped\n", "", "fifteen-letters", before.c_str()}) {
    ASSERT_EQ(prctl(PR_SET_NAME, name), 0);
    EXPECT_EQ(process_name(pid), name);
  }
}

TEST(NamedStacks, AreRememberedForEachPolish) {
  const AddressSpace space;
  Symbolizer symbolizer;
  NativeStack native;
  native.code = {0x1000, 0x2000};
  const auto keep_all = [](std::span<Frame>) { return std::size_t{0}; };
  const auto drop_one = [](std::span<Frame>) { return std::size_t{1}; };
  EXPECT_EQ(symbolizer.name(space, native, keep_all).stack->frames.size(), 2);
  EXPECT_EQ(symbolizer.name(space, native, drop_one).stack->frames.size(), 1);
}

TEST(MemoryImages, ReadAcrossPiecesButNotAcrossGaps) {
  MemoryImage image;
  put(image, 0x1003, std::array{'l', 'o', '\0'});
  put(image, 0x1000, std::array{'h', 'e', 'l'});
  put(image, 0x2000, std::array{'c', 'u', 't'});
  EXPECT_EQ(image.read_text(0x1001).require(), "ello");
  EXPECT_TRUE(image.read_text(0x2000).has_failed());
  EXPECT_TRUE(image.read<std::uint64_t>(0x1000).has_failed());
  EXPECT_TRUE(image.read<std::uint64_t>(0).is_absent());
}

TEST(AddressSpaces, ALaterMappingReplacesWhatItOverlapsAndLeavesOlderViewsAlone) {
  const auto before = AddressSpace().with({0x1000, 0x5000, 1, nullptr, 1s});
  const auto after = before->with({0x2000, 0x3000, 2, nullptr, 3s});
  EXPECT_EQ(before->find(0x2000)->bias, 1);
  EXPECT_EQ(after->find(0x2fff)->bias, 2);
  EXPECT_EQ(after->find(0x3000)->bias, 1);
  EXPECT_EQ(after->find(0x5000), nullptr);

  const auto pruned = after->pruned({{0x4000, 0x5000, 0, 0, 0, ""}}, 2s);
  EXPECT_EQ(pruned->find(0x1000), nullptr);
  EXPECT_NE(pruned->find(0x2000), nullptr) << "it was mapped after the list was read";
  EXPECT_NE(pruned->find(0x4000), nullptr);
}

TEST(AddressSpaces, TheVdsoOutlastsAMappingThatSpansIt) {
  const auto space =
      AddressSpace().with({0x2000, 0x3000, 2, nullptr, Nanos::max()})->with({0x1000, 0x5000, 1, nullptr, 1s});
  EXPECT_EQ(space->find(0x1fff)->bias, 1);
  EXPECT_EQ(space->find(0x2000)->bias, 2);
  EXPECT_EQ(space->find(0x3000)->bias, 1);
}

TEST(Timelines, ReleaseInOrderUpToTheHorizon) {
  Timeline<int> timeline;
  std::vector<int> released;
  const auto take = [&](int item) { released.push_back(item); };
  for (const int time : {5, 1, 9, 3}) timeline.add(Nanos(time), time);
  timeline.release(5ns, take);
  EXPECT_THAT(released, ElementsAre(1, 3));
  timeline.add(6ns, 6);
  timeline.release(Nanos::max(), take);
  EXPECT_THAT(released, ElementsAre(1, 3, 5, 6, 9));
}

TEST(GreenRecords, CyclicListsEnd) {
  MemoryImage image;
  pintrace_hold hold{};
  hold.next = reinterpret_cast<pintrace_hold*>(0x1000);
  put(image, 0x1000, hold);
  pintrace_thread thread{};
  thread.holds = hold.next;
  const green::OwnedMonitors holds = green::read_owned_monitors(image, thread);
  EXPECT_TRUE(holds.truncated);
  EXPECT_EQ(holds.newest_first.at(0).class_name, kUnreadable);

  pintrace_carrier carrier{};
  carrier.tid = 1;
  carrier.next = reinterpret_cast<pintrace_carrier*>(0x3000);
  put(image, 0x3000, carrier);
  put(image, 0x2000, pintrace_root{PINTRACE_MAGIC, PINTRACE_VERSION, 0, carrier.next, nullptr});
  EXPECT_EQ(green::read_carriers(image, std::array{Address{0x2000}}).require().size(), 1);
}

TEST(GreenRecords, WildOnesDecodeToABoundedEvent) {
  constexpr Address kBase = 0x10000;
  constexpr Address kSize = 1024;
  Symbolizer symbolizer;
  EXPECT_TRUE(rc::check([&] {
    const auto word = rc::gen::oneOf(
        rc::gen::arbitrary<Address>(), rc::gen::inRange<Address>(0, 9),
        rc::gen::map(rc::gen::inRange(kBase / 8, (kBase + kSize) / 8), [](Address at) { return at * 8; }));
    const auto words = *rc::gen::container<std::vector<Address>>(kSize / 8, word);
    Capture capture;
    capture.memory.add(kBase, std::as_bytes(std::span(words)));
    capture.header.subject = capture.header.thread = kBase;
    capture.header.kind = *rc::gen::element<std::uint8_t>(KIND_PINNED, KIND_MONITOR_ENTER, KIND_MONITOR_WAIT);
    Event event = event_from_header(capture.header);
    green::GreenDecoder().decode(capture, AddressSpace(), symbolizer, event);
    RC_ASSERT(event.stack->truncated && event.reason.size() <= 255U &&
              event.held_monitors.size() <= std::size_t{MOST_OWNED_MONITORS});
  }));
}

}  // namespace
}  // namespace pintrace
