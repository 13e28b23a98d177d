#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct bpf_link;

namespace pintrace {

// Attachments of BPF programs. Dropping them detaches, and so does the tracer's death.
class Links {
 public:
  Links() = default;
  Links(Links&&) = default;
  Links& operator=(Links&&) = delete;
  ~Links() { detach(); }

  // Takes the result of a libbpf call, and throws if that failed.
  bpf_link* add(bpf_link* link, std::string_view action);
  // Returns once no program runs any more.
  void detach() noexcept;

 private:
  struct Destroy {
    void operator()(bpf_link* link) const noexcept;
  };
  std::vector<std::unique_ptr<bpf_link, Destroy>> links_;
};

}  // namespace pintrace
