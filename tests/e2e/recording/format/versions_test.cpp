// The committed recordings must never be made again: they stand for all that users have recorded. Each .json
// is what pintrace 0.1.0 exports from the recording of that name, with --samples.
#include <set>

#include "harness/tracing.hpp"

namespace pintrace::versions {
namespace {

std::string path_of(const std::string& name) { return SOURCE_DIR "/tests/e2e/recording/" + name; }

std::vector<json> objects_in(const std::string& text) {
  std::vector<json> objects;
  for (const std::string& line : lines_of(text)) objects.push_back(json::parse(line));
  return objects;
}

std::vector<json> exported_today(const std::string& name) {
  Child reader({PINTRACE, "export", path_of(name + ".rec"), "-f", "json", "--samples"});
  EXPECT_EQ(reader.finish(), 0);
  EXPECT_THAT(reader.err(), Not(HasSubstr("warning")));
  return objects_in(reader.out());
}

// `today` may have further keys, at any depth.
void expect_every_value(const json& released, const json& today, const std::string& path) {
  if (released.is_object() && today.is_object()) {
    for (const auto& [key, value] : released.items())
      expect_every_value(value, today.value(key, json("(missing)")),
                         std::string(path).append("/").append(key));
  } else if (released.is_array() && today.is_array() && released.size() == today.size()) {
    for (std::size_t index = 0; index < released.size(); ++index)
      expect_every_value(released[index], today[index], path + "/" + std::to_string(index));
  } else {
    EXPECT_EQ(today, released) << path;
  }
}

// Advice is now derived from the event. Version 1 stored it, and version2.rec has made-up text in that field.
void drop_stored_advice(json& released) {
  if (released["type"] != "dump") {
    released.erase("advice");
    return;
  }
  for (json& pin : released["pins"]) pin.erase("advice");
  if (!released.contains("recent_sites")) return;
  for (json& site : released["recent_sites"]) site["example"].erase("advice");
}

// The dump of a stall is now `starved` at least. What it had said instead is its second finding.
void move_lesser_finding(json& released, const json& today) {
  if (released["verdict"] == today.at("verdict")) return;
  EXPECT_THAT(released["verdict"],
              testing::AnyOf("healthy", "contended", "saturated", "throttled", "unknown", "stuck"));
  json lesser;
  for (const char* key : {"verdict", "diagnosis", "blame", "chain", "advice"}) {
    if (released.contains(key)) lesser[key] = released[key];
    released.erase(key);
  }
  released["verdict"] = "starved";
  released["findings"] = {{{"verdict", "starved"}}, lesser};
}

// Returns how many dumps have another verdict today.
int expect_as_released(const std::string& name, bool has_stored_advice) {
  std::vector<json> released = objects_in(read_file(path_of(name + ".json")));
  const std::vector<json> today = exported_today(name);
  EXPECT_EQ(today.size(), released.size()) << name;
  int changed = 0;
  for (std::size_t line = 0; line < std::min(released.size(), today.size()); ++line) {
    json& object = released[line];
    if (has_stored_advice) drop_stored_advice(object);
    if (object["type"] == "dump") {
      changed += object["verdict"] != today[line].at("verdict") ? 1 : 0;
      move_lesser_finding(object, today[line]);
      // A time of 0 stands for one that is unknown, which is now left out.
      if (object.value("watched_ns", json()) == 0) object.erase("watched_ns");
    }
    expect_every_value(object, today[line], name + ".json:" + std::to_string(line + 1));
  }
  return changed;
}

// These two have a made-up value in every field.
TEST(RecordingVersions, EveryVersionStaysReadable) {
  EXPECT_EQ(expect_as_released("version1", /*has_stored_advice=*/true), 0);
  EXPECT_EQ(expect_as_released("version2", /*has_stored_advice=*/true), 2);
}

// Both traces are of two JVMs, one deadlocked and one with leaked permits.
TEST(RecordingVersions, ARealTraceOfVersion2IsAsItWas) {
  EXPECT_EQ(expect_as_released("version2-real", /*has_stored_advice=*/false), 0);
}

// Its evidence is judged anew, so only the answers must stay.
TEST(RecordingVersions, ARealTraceOfVersion3KeepsItsAnswers) {
  Words answers;
  for (const json& object : exported_today("version3-real")) {
    if (object["type"] == "summary") {
      EXPECT_EQ(object["events"], 2);
      continue;
    }
    const bool is_dump = object["type"] == "dump";
    answers.push_back(object.value(is_dump ? "verdict" : "type", "") + " " +
                      object.at("blame").value("function", ""));
    if (is_dump) {
      EXPECT_THAT(object.at("findings").at(0).at("because"), Not(testing::IsEmpty()))
          << "only evidence gives facts";
    }
  }
  EXPECT_THAT(std::set(answers.begin(), answers.end()),
              ElementsAre("deadlocked Incidents.transfer", "pinned Incidents.transfer", "stuck Jams.admit"));
}

}  // namespace
}  // namespace pintrace::versions
