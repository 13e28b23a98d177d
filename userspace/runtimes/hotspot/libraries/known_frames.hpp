// What the frames of well-known libraries tell of a thread.
#pragma once

#include "model/snapshot.hpp"
#include "runtimes/hotspot/libraries/jdk_waits.hpp"

namespace pintrace::hotspot {

enum class PoolLibrary : std::uint8_t { none, hikari, commons1, commons2, tomcat, http4, http5, netty };

struct KnownFrames {
  JdkWait wait;  // a library's future or pool counts as one more wait that is built on the JDK's
  bool awaits_work = false;
  bool shuts_down = false;
  // The pool whose code the thread is in: it waits for that, or else makes or checks what is to be lent.
  PoolLibrary pool = PoolLibrary::none;
  // The frames from `first` up to `end` have the object.
  struct Span {
    std::size_t first = 0, end = 0;
    [[nodiscard]] bool empty() const { return first == end; }
  };
  Span of_pool{};
  Span of_executor{};           // where a worker has its own record
  Span of_acceptor{};           // of a server, if it does not accept
  bool is_lent_worker = false;  // one executor runs on the threads of another
};

KnownFrames find_known_frames(const Stack& stack);
// As in "HikariPool".
std::string_view name_of(PoolLibrary library);

}  // namespace pintrace::hotspot
