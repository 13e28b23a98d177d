// A process's verdict, as the metrics have it.
#pragma once

#include "server.hpp"

inline std::string pid_label(const Child& target) { return "{pid=\"" + target.pid_text() + "\""; }

// The one line of that series for the process, or nothing.
inline std::string series_of(const Server& server, const std::string& name, const Child& target) {
  for (const std::string& line : lines_of(server.metrics())) {
    if (line.starts_with("pintrace_" + name + pid_label(target))) return line;
  }
  return {};
}

inline testing::Matcher<std::string> says(const std::string& verdict, const std::string& line = "") {
  return testing::AllOf(HasSubstr("verdict=\"" + verdict), HasSubstr(line));
}

// Waits for that line to be there, and no longer to be as before. It is `unknown` for the first seconds.
inline std::string next_verdict(const Server& server, const Child& target,
                                const testing::Matcher<std::string>& before = says("unknown")) {
  std::string series;
  await([&] { return !(series = series_of(server, "verdict", target)).empty() && !before.Matches(series); });
  return series;
}
