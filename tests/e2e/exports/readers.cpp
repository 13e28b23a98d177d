#include "readers.hpp"

#include <cmath>
#include <fstream>

namespace {

constexpr const char* kFlameGraph = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";

std::string run_quietly(const Words& command) {
  Child child(command);
  if (child.finish() != 0 || !child.err().empty())
    throw std::runtime_error(command.front() + " complains: " + child.err() + child.out());
  return child.out();
}

std::string jfr(int version, const Words& arguments) {
  return run_quietly(
      Words{home_of(version) + "/bin/jfr", "-J-Dstdout.encoding=UTF-8", "-J-XX:TieredStopAtLevel=1"} +
      arguments);
}

std::string without_entities(std::string text) {
  for (const auto& [entity, plain] :
       {std::pair("&lt;", "<"), {"&gt;", ">"}, {"&quot;", "\""}, {"&amp;", "&"}}) {
    for (std::size_t at = 0; (at = text.find(entity, at)) != std::string::npos; ++at)
      text.replace(at, std::strlen(entity), plain);
  }
  return text;
}

}  // namespace

void Readers::SetUp() {
  Jvms::SetUp();
  const std::string missing =
      run({"sh", "-c",
           R"(for tool in chromium go node xmllint; do command -v $tool >/dev/null || echo $tool; done
              for file; do [ -e "$file" ] || echo "$file"; done)",
           "sh", kFlameGraph, std::string(NODE_MODULES) + "/speedscope"});
  if (missing.empty()) return;
  const std::string how = "scripts/test.sh installs what is missing: " + missing;
  ASSERT_STRNE(std::getenv("CI"), "true") << how;
  GTEST_SKIP() << how;
}

std::map<std::string, std::int64_t> read_with_flamegraph(const std::string& file) {
  const std::string svg = file + ".svg";
  std::ofstream(svg) << run_quietly({"perl", "-CSD", kFlameGraph, "--minwidth=0", "--countname=us", file});
  std::map<std::string, std::int64_t> boxes;
  // Each is "NAME (1,234 us, 5.67%)".
  for (const std::string& title :
       lines_of(run_quietly({"xmllint", "--nonet", "--xpath", "//*[local-name()='title']/text()", svg}))) {
    const std::size_t bracket = title.rfind(" (");
    std::string number = title.substr(bracket + 2);
    std::erase(number, ',');
    boxes[without_entities(title.substr(0, bracket))] += std::stoll(number);
  }
  return boxes;
}

Weights read_with_pprof(const std::string& file, const std::string& value) {
  // After its labels, a sample has its value and its innermost frame on one line, and then a frame a line.
  std::vector<std::pair<Words, std::int64_t>> samples;
  bool in_sample = false;
  const Words options{"-traces", "-sample_index=" + value, value == "time" ? "-unit=ns" : "-unit=count"};
  for (const std::string& line :
       lines_of(run_quietly(Words{"go", "tool", "pprof"} + options + Words{file}))) {
    if (line.starts_with("-----------+")) {
      in_sample = true;
      samples.emplace_back();
    } else if (in_sample && line.find(":  ") != 10) {
      auto& [frames, weight] = samples.back();
      if (frames.empty()) weight = std::stoll(line);
      const std::size_t gap = frames.empty() ? line.find("   ", line.find_first_not_of(' ')) : 10;
      frames.insert(frames.begin(), line.substr(gap + 3));
    }
  }
  Weights weights;
  for (const auto& [frames, weight] : samples) {
    if (!frames.empty()) weights[frames] += weight;
  }
  return weights;
}

json read_with_jfr(int version, const std::string& file) {
  jfr(version, {"print", file});  // only this form decodes names
  return json::parse(jfr(version, {"print", "--json", "--stack-depth", "2000", file}))["recording"]["events"];
}

std::int64_t nanoseconds_of(const json& jfr_duration) {
  return std::llround(std::stod(jfr_duration.get<std::string>().substr(2)) * 1e9);  // "PT0.03S"
}

std::map<std::string, std::int64_t> view_pinned_threads(int version, const std::string& file) {
  std::map<std::string, std::int64_t> counts;
  std::size_t width = 0;
  for (const std::string& line : lines_of(jfr(version, {"view", "--width", "400", "pinned-threads", file}))) {
    if (line.starts_with("---")) {
      width = line.find(' ');
    } else if (width > 0 && !line.empty()) {
      const std::size_t end = line.find_last_not_of(' ', width) + 1;
      std::string number = line.substr(width);
      std::erase(number, ',');
      if (!counts.emplace(line.substr(0, end), std::stoll(number)).second)
        throw std::runtime_error("a second row for one method: " + line);
    }
  }
  return counts;
}

json read_with_speedscope(const Words& files) {
  const std::string chromium = lines_of(run({"sh", "-c", "command -v chromium"})).at(0);
  return json::parse(run(Words{"env", std::string("NODE_PATH=") + NODE_MODULES, "node",
                               std::string(SOURCE_DIR) + "/tests/e2e/exports/speedscope.js", chromium} +
                         files));
}
