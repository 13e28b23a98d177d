#include "target/process_facts.hpp"

#include <fstream>

namespace pintrace {

std::optional<Pid> find_namespace_pid(Pid pid) {
  std::ifstream status(proc_path(pid, "status"));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("NSpid:") && line.find('\t') != line.rfind('\t'))
      return std::stoul(line.substr(line.rfind('\t')));
  }
  return std::nullopt;
}

bool is_stopped(Pid pid) {
  std::ifstream status(proc_path(pid, "status"));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:")) return line.find("stop") != std::string::npos;
  }
  return false;
}

std::string thread_name(Pid pid, Pid tid) {
  std::string name;
  std::getline(std::ifstream(proc_path(pid, "task/" + std::to_string(tid) + "/comm")), name);
  return name;
}

}  // namespace pintrace
