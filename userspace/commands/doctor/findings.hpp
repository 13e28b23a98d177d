#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/style.hpp"

namespace pintrace {

enum class Health { ok, limited, failed, skipped };

struct CheckLine {
  std::string_view subject;
  Health health = Health::ok;
  std::string text;
  std::string remedy;
};

class Findings {
 public:
  // Runs a check, which returns what it found or throws an Error. An Error is recorded as `if_refused`.
  // Returns whether the check passed.
  bool examine(std::string_view subject, Health if_refused, const std::function<std::string()>& check);
  // Records that a check was skipped, because it could only repeat an earlier failure.
  void skip(std::string_view subject);

  [[nodiscard]] std::size_t count(Health health) const;
  // A line for each, with its remedy below, and then the conclusion.
  [[nodiscard]] std::string describe(const Style& style) const;

 private:
  std::vector<CheckLine> findings_;
};

}  // namespace pintrace
