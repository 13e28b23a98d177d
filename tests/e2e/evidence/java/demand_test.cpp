#include "java_reading.hpp"

namespace {

using namespace pintrace;
using namespace std::chrono_literals;

class JavaDemand : public JavaReading {
 protected:
  [[nodiscard]] const WorkQueue& queue_of(const std::string& name) const {
    return snapshot.work_queues.at(thread(name).work_queue);
  }
  [[nodiscard]] const Resource& pool_of(const std::string& name) const {
    EXPECT_EQ(thread(name + " waiter").kind, WaitKind::pool);
    return snapshot.resources.at(thread(name + " waiter").resource);
  }
  [[nodiscard]] Words borrowers_of(const std::string& name) const {
    Words names;
    for (const Edge& edge : pool_of(name).borrowers.value().edges)
      names.push_back(snapshot.names.at(edge.actor));
    return names;
  }

  // Its clock is a day ahead of ours.
  const Words in_own_time{"unshare", "--time", "--monotonic=86400"};
};

TEST_P(JavaDemand, ExecutorsHaveTheirBacklogs) {
  const Nanos start = monotonic_now();
  read("Queues",
       {"tomcat10-util", "tomcat10-juli", "jetty9-util", "jboss-threads", "jboss-logging", "wildfly-common",
        "quartz2", "slf4j-api"},
       {}, in_own_time);
  for (const char* name : {"linked", "deque", "array", "transfer", "deep", "scheduled", "tomcat1"})
    EXPECT_EQ(queue_of(name).completed, 2U) << name;
  for (const char* name : {"linked", "deque", "array", "transfer", "priority", "deep", "scheduled", "tomcat1",
                           "jetty", "ForkJoinPool-1-worker-1"})
    EXPECT_EQ(queue_of(name).backlog, 3U) << name;
  EXPECT_GT(queue_of("scheduled").overdue, 0s);
  EXPECT_LT(queue_of("scheduled").overdue, monotonic_now() - start);
  EXPECT_EQ(queue_of("timer").backlog, 1U);
  EXPECT_GE(queue_of("timer").overdue, 10min);
  EXPECT_LT(queue_of("timer").overdue, 10min + (monotonic_now() - start));
  for (const char* name : {"early", "idle cached", "idle jetty"}) {
    EXPECT_EQ(queue_of(name).backlog, 0U) << name;
    EXPECT_EQ(queue_of(name).overdue, std::nullopt) << name;
  }
  for (const char* name : {"idle jetty", "idle jboss", "idle quartz-1", "idle cached"})
    EXPECT_TRUE(place_of(name).awaits_work) << name;
  EXPECT_EQ(thread("main").work_queue, 0U);

  const std::uint32_t key = thread("linked").work_queue;
  target->send_line();
  target->await_out("collected");
  snapshot = reader->look_again({});
  EXPECT_EQ(thread("linked").work_queue, key);
}

TEST_P(JavaDemand, PoolsHaveTheirLoansAndBorrowers) {
  read("Pools", {"HikariCP", "slf4j-api", "commons-dbcp", "commons-pool", "tomcat10-dbcp", "tomcat10-jdbc",
                 "tomcat10-juli", "httpclient", "httpcore", "commons-logging", "httpclient5", "httpcore5",
                 "httpcore5-h2", "netty-common", "netty-buffer", "netty-resolver", "netty-transport"});
  for (const std::string name : {"hikari", "dbcp1", "dbcp2", "tomcat", "http4", "http5"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(pool_of(name).capacity, 2U);
    EXPECT_EQ(pool_of(name).lent, 2U);
    EXPECT_THAT(borrowers_of(name), ElementsAre(name + " holder", name + " transaction"));
    EXPECT_EQ(pool_of(name + " leak").lent, 2U);
    EXPECT_THAT(borrowers_of(name + " leak"), testing::IsEmpty());
  }
  for (const std::string name : {"dbcp1", "dbcp2", "tomcat"}) {
    EXPECT_THAT(borrowers_of(name + " connecting"), ElementsAre(name + " maker"));
    EXPECT_NE(thread(name + " maker").kind, WaitKind::pool);
  }
  EXPECT_EQ(pool_of("hikari").name, "HikariPool");
  EXPECT_EQ(pool_of("netty"),
            (Resource{.kind = WaitKind::pool, .name = "FixedChannelPool", .capacity = 2, .lent = 2}));
  EXPECT_EQ(thread("netty bystander").kind, WaitKind::future);
  EXPECT_EQ(reader->is_unchanged(thread("dbcp1 waiter"), &pool_of("dbcp1")), true);
}

TEST_P(JavaDemand, AServersLimitCountsOnceItIsReached) {
  read("Ceilings",
       {"tomcat10-embed-core", "tomcat10-annotations-api", "jetty9-server", "jetty9-util", "jetty9-io",
        "jetty9-http", "servlet-api"},
       {"-Dfolder=" + scratch / "tomcat"});
  EXPECT_THAT(snapshot.limits, testing::IsEmpty());
  target->send_line();
  target->await_out("full");
  Words limits;
  for (const Limit& limit : reader->take_snapshot().limits)
    limits.push_back(limit.name + " " + std::to_string(limit.most));
  EXPECT_THAT(limits, testing::UnorderedElementsAre("maxConnections 3", "ConnectionLimit 2"));
}

ON_EACH_JDK(JavaDemand);

class VirtualWaits : public JavaDemand {};

TEST_P(VirtualWaits, HaveTheTimesThatTheJdkKeeps) {
  const Nanos start = monotonic_now();
  read("Timeouts", {}, {}, in_own_time);
  for (const std::string& name : GetParam() < 24 ? Words{"future"} : Words{"future", "sleep", "wait"}) {
    EXPECT_GT(thread(name).timeout, 1h - (monotonic_now() - start)) << name;
    EXPECT_LE(thread(name).timeout, 1h) << name;
    EXPECT_GT(thread(name).age, 100ms) << name;
    EXPECT_LT(thread(name).age, monotonic_now() - start) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Jdk, VirtualWaits, testing::Values(21, 24, 25), testing::PrintToStringParamName());

}  // namespace
