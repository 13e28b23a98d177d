// Naming a target by something other than the host's pid.
#include <fstream>

#include "harness/java.hpp"
#include "support/production.hpp"

namespace {

using Finding = Jvms;

int pid_found_by(const std::string& name) {
  Child dump(dump_command(name));
  dump.finish();
  if (dump.out().empty()) throw std::runtime_error(dump.err());
  return json::parse(dump.out()).at("pid");
}

TEST_F(Finding, ANameIsThatOfAFileAMainClassOrAScript) {
  const std::string own = std::to_string(getpid());
  std::ofstream(scratch / "Main.java") << "package com.example; class Shop" << own
                                       << " { public static void main(String[] all) throws Exception { "
                                          "System.out.println(\"ready\"); System.in.read(); } }";
  run({home_of(25) + "/bin/javac", "-d", scratch / "", scratch / "Main.java"});
  std::ofstream(scratch / ("worker" + own + ".py")) << "print('ready', flush=True); input()";
  Child jvm(
      {home_of(25) + "/bin/java", "-cp", scratch / "", "-Xmx64m", "com.example.Shop" + own, "worker" + own});
  Child python({"/usr/bin/python3", "-u", scratch / ("worker" + own + ".py")});
  const std::string file = "a-rather-long-name-" + own;
  Child native({copy_to(PLAIN_C, scratch / file)});
  for (Child* target : {&jvm, &python, &native}) target->await_out("ready");

  for (const std::string& name : {"com.example.Shop" + own, " shop" + own + "\r\n"})
    EXPECT_EQ(pid_found_by(name), jvm.pid());
  for (const std::string& name : {"worker" + own, "./worker" + own + ".py"})
    EXPECT_EQ(pid_found_by(name), python.pid());
  EXPECT_EQ(pid_found_by(file), native.pid());

  Child twin({scratch / file});
  twin.await_out("ready");
  Child several({PINTRACE, "-p", file}), none({PINTRACE, "-p", "Shop" + own + "x"});
  EXPECT_EQ(several.finish(), 2);
  EXPECT_THAT(several.err(),
              AllOf(HasSubstr(native.pid_text() + " (" + file), HasSubstr(twin.pid_text() + " (" + file)));
  EXPECT_EQ(none.finish(), 2);
  EXPECT_THAT(none.err(), HasSubstr("no process has that name"));
}

TEST_F(Finding, APidFromInsideAContainerGetsTheHosts) {
  // The highest pid, which the host has most likely not given to anything.
  const std::string inside = std::to_string(std::stoi(read_file("/proc/sys/kernel/pid_max")) - 1);
  Child container({"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c",
                   "exec 3<&0; echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid; $0 <&3 & wait", PLAIN_C,
                   inside});
  container.await_out("ready");
  expect_refusal(dump_command(inside, {}),
                 "use the host's: " + child_of(container.pid_text(), 2) + " (plain_c)");
}

}  // namespace
