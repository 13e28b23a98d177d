#include "evidence/descriptors.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "system/process/proc.hpp"

namespace pintrace {

AwaitedFiles::AwaitedFiles(Snapshot& snapshot, Pid pid) : snapshot_(snapshot) {
  for (const Actor& actor : snapshot.actors) {
    if (actor.fd < 0 || sockets_.contains(actor.fd) || snapshot.descriptors.contains(actor.fd)) continue;
    // Asking the file itself could hang as the thread does.
    std::error_code gone;
    const std::string name =
        actor.kind == WaitKind::socket
            ? "socket:"
            : std::filesystem::read_symlink(proc_path(pid, fmt::format("fd/{}", actor.fd)), gone).string();
    if (name.starts_with("socket:")) {
      sockets_.insert(actor.fd);
    } else if (!gone) {
      const bool is_input = actor.fd == STDIN_FILENO && actor.kind == WaitKind::file;
      snapshot.descriptors[actor.fd] = {actor.kind, name, is_input, {}, 0, {}};
    }
  }
}

void AwaitedFiles::add(const Socket& socket) {
  if (sockets_.contains(socket.file().fd)) snapshot_.descriptors[socket.file().fd] = socket.as_descriptor();
}

void add_socket_ages(Snapshot& snapshot) {
  for (Actor& actor : snapshot.actors) {
    const Descriptor* descriptor = snapshot.descriptor_of(actor);
    if (actor.own_tid != 0 || actor.age != Nanos() || descriptor == nullptr || !descriptor->silence) continue;
    // A silence that has outlasted the timeout began before this wait did.
    if (actor.timeout == Nanos() || *descriptor->silence <= actor.timeout) actor.age = *descriptor->silence;
  }
}

}  // namespace pintrace
