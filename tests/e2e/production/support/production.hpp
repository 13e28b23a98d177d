#pragma once

#include "harness/tracing.hpp"

using testing::AllOf;
using testing::Each;

// Every pin, and no other kind of event.
inline const Words kAllPins{"--threshold", "0", "--events", "pinned"};

// Users that own nothing.
inline constexpr int kOperator = 61001;
inline constexpr int kService = 61002;

// Waits until the process's main thread is in nanosleep.
void await_sleep(const Child& process);
// The process's only child, or with `generations`, that child's.
std::string child_of(const std::string& pid, int generations = 1);
// The words of a line of /proc/PID/status.
Words status_of(const std::string& pid, const std::string& field);
// Copies a file, and makes the folders that it needs. Returns `to`.
std::string copy_to(const std::string& from, const std::filesystem::path& to);
// Builds the plain C target, which pins three times.
void compile_plain_c(const Words& compiler, const std::string& output);

// What runs a command in a container whose root is an overlay on `image`. With a pid namespace, the command
// is the child of the process that is started.
Words in_container(const std::string& image, bool own_pids = true);
// What runs a command as an ordinary user, with capabilities such as "sys_admin".
Words as_user(int uid, const Words& capabilities = {});

// pintrace writing all pins as JSON, once it has attached. `pintrace` is the command that starts it.
class TracerVia : public Child {
 public:
  TracerVia(const Words& pintrace, const Words& options);
  // Waits for it to end, and expects status 0 and no complaint.
  Trace result();
};

// Expects exit status 3, no data, and a message that names the cause.
void expect_refusal(const Words& command, const std::string& cause);
// Runs `pintrace doctor` through `pintrace`, and returns its lines with their spaces squeezed.
Words doctor(const Words& pintrace, int expected_status, const Words& options = {});

// Has copies of the programs that any user can run, wherever the build is.
class OrdinaryUsers : public Tracing {
 protected:
  void SetUp() override;
  [[nodiscard]] Words pintrace_with(const Words& capabilities) const;
  // Expects that `pintrace` shows the pin of a hung process of the user `owner`, with its names.
  void expect_to_see_a_hang(const Words& pintrace, int owner) const;
  // The same process, but `pintrace` followed by -p PID must refuse.
  void expect_to_refuse_a_hang(const Words& pintrace, int owner, const std::string& cause) const;

  const std::string scenarios = scratch / "scenarios";
};
