#pragma once

#include <map>
#include <set>

#include "evidence/socket.hpp"

namespace pintrace {

// Sums a process's sockets up into its ports and its peers, as they are read. It keeps few of them.
class PortSummary {
 public:
  // An epoll set that no thread sleeps on may be that of a loop at work, unless the whole process is at rest.
  explicit PortSummary(bool has_run_lately) : has_run_lately_(has_run_lately) {}

  [[nodiscard]] Socket recognize(const OpenFile& file) const;
  void add(const Socket& socket);
  void give_to(Snapshot& snapshot) &&;

 private:
  // The connections that matter most, of any number.
  class Foremost {
   public:
    struct Entry {
      bool is_urgent = false;
      Nanos age{};
      OpenFile file;
    };

    void add(Entry entry);
    // The foremost first.
    std::vector<Entry> take() &&;

   private:
    void trim();

    std::vector<Entry> entries_;
    std::optional<Entry> last_kept_;
  };

  struct Address {
    std::uint16_t family = 0, port = 0;
    std::array<std::uint8_t, 16> host{};
    std::string unix_name;

    auto operator<=>(const Address&) const = default;
  };

  struct Tally {
    Port port;  // without its clients
    bool has_listener = false;
    Foremost clients;

    void add_counts(const Port& more);
  };

  [[nodiscard]] bool is_listened_to(const OpenFile& file) const;
  [[nodiscard]] Connection connection_of(const OpenFile& file, bool was_accepted) const;
  bool is_new(std::uint64_t inode);
  Tally& tally_of(const Socket& socket);
  void add_listener(const Socket& socket);
  void add_client(const Socket& socket);
  void move_clients_to_wildcards();

  bool has_run_lately_;
  std::unordered_map<std::uint64_t, std::uint64_t> seen_;  // a bit for each inode
  std::set<std::uint16_t> listening_ports_;
  std::map<Address, Tally> tallies_;
  Foremost peers_;
};

}  // namespace pintrace
