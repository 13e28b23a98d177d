#pragma once

#include <thread>

#include "base/error.hpp"
#include "commands/top/host_watch.hpp"
#include "commands/top/terminal.hpp"
#include "formats/top/navigator.hpp"
#include "session/remote.hpp"

namespace pintrace::top {

// Shows a trace on the terminal and takes its keys, on a thread of its own. Notices are kept until the
// terminal has been given back.
class Console {
 public:
  // The arguments must outlive it.
  Console(const HostWatch& watch, Remote& remote, bool colour);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Gives the terminal back, and throws what its thread has met with.
  void finish();

 private:
  void run(const std::stop_token& stop);
  // Returns false when it is time to quit.
  bool obey(const Navigator::Request& request);
  void refresh();
  void save(const Dump& dump);
  void keep_notice(std::string_view text);
  // Returns whether there was one.
  bool show_new_notice();

  const HostWatch& watch_;
  Remote& remote_;
  Navigator navigator_;
  std::map<std::uint32_t, std::chrono::system_clock::time_point> to_save_;  // a dump that is newer than that
  std::mutex mutex_;                                                        // guards the next two
  std::vector<std::string> notices_;
  std::string new_notice_;
  std::exception_ptr failure_;
  std::optional<Terminal> terminal_;
  std::optional<NoticeDiversion> diversion_;
  std::jthread thread_;
};

}  // namespace pintrace::top
