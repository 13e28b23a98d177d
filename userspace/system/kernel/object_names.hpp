// The names of the files and sockets that BPF programs describe.
#pragma once

#include <span>
#include <string>

#include "bpf/abi/records.h"

namespace pintrace {

// Of a field that need not end in a null.
std::string text_in(std::span<const char> field);
std::string path_of(const awaited_object& object);
// Of a socket, as in "tcp 10.0.0.7:5432".
std::string peer_of(const awaited_object& object);

}  // namespace pintrace
