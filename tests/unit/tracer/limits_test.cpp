// Limits that a process has reached.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::limits_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Service at_limit(const Limit& limit) {
  Service service = Service::listening();
  service.snapshot.limits = {limit};
  return service;
}

TEST(Limits, AreNamedOnceTheyKeepAClientWaiting) {
  const std::pair<Limit, std::string> limits[] = {
      {{LimitKind::descriptors, "ulimit -n", 1024}, "its limit of 1024 open files (ulimit -n)"},
      {{LimitKind::connections, "maxConnections", 8}, "its limit of 8 connections (maxConnections)"},
      {{LimitKind::pids, "pids.max", 50}, "its limit of 50 threads and processes (pids.max)"}};
  for (const auto& [limit, words] : limits) {
    Service service = at_limit(limit);
    EXPECT_THAT(service.findings(), IsEmpty()) << words;
    service.queue_clients(3);
    EXPECT_THAT(service.findings(), ElementsAre("stuck")) << words;
    EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("since the process has reached " + words));
    EXPECT_THAT(service.findings([](Snapshot& later) { ++later.ports[0].first_in_queue; }), IsEmpty());
  }
}

TEST(Limits, AreMetByTheOneThreadThatRetriesWhileNoneAccepts) {
  const auto findings_with = [](Nanos nap, bool is_listened_to) {
    Service service = at_limit({LimitKind::descriptors, "ulimit -n", 1024});
    service.queue_clients(3);
    service.port().is_listened_to = is_listened_to;
    service.add_timed_thread({"admit"}, WaitKind::sleep, nap, 0s);
    return service.findings();
  };
  EXPECT_THAT(findings_with(2s, false), ElementsAre("stuck admit:7"));
  EXPECT_THAT(findings_with(2s + 1ms, false), ElementsAre("stuck"));
  EXPECT_THAT(findings_with(2s, true), ElementsAre("stuck"));
}

TEST(Limits, OfMemoryPauseAProcessWhoseThreadsAreHeldBackThroughout) {
  EXPECT_THAT(at_limit({LimitKind::memory, "memory.high", 64U << 20U}).findings(), IsEmpty());
  const Service service = at_limit({LimitKind::memory, "memory.high", 64U << 20U, 2});
  EXPECT_THAT(service.findings(), ElementsAre("paused"));
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("64 MiB of memory (memory.high)"));
  EXPECT_THAT(service.findings([](Snapshot& later) { later.limits[0].stalled = 0; }), IsEmpty());
}

TEST(Limits, AFullHeapNamesTheGroupThatFillsIt) {
  Service service = Service::listening();
  service.start.usage = {.span = 1s, .collecting = 900ms, .paused = 900ms};
  service.add_query({"audit"});
  for (int count = 0; count < 20; ++count) service.add_thread({"handle"}, WaitKind::future);
  EXPECT_THAT(service.findings(), ElementsAre("paused handle:7"));
}

}  // namespace
}  // namespace pintrace::limits_test
