#include "java_reading.hpp"

#include "runtimes/hotspot/hotspot_attachment.hpp"

using namespace pintrace;

void JavaReading::read(const std::string& program, const Words& jars, const Words& flags,
                       const Words& wrapper) {
  const std::string sources = SOURCE_DIR "/tests/e2e/evidence/java/programs/";
  std::string path;
  for (const std::string& jar : jars) path += "/usr/share/java/" + jar + ".jar:";
  path += compile_once("Evidence" + program,
                       {home_of(17) + "/bin/javac", "-cp", path + sources, sources + program + ".java"});
  read_command(wrapper + Words{home_of(GetParam()) + "/bin/java", "-Xmx256m", "-cp", path} + flags +
               Words{program});
}

void JavaReading::read_command(const Words& command) {
  target.emplace(command).await_out("ready");
  const auto pid = static_cast<Pid>(target->pid());
  const auto live = std::make_shared<LiveMemory>(pid);
  const std::vector<MapEntry> maps = read_executable_maps(pid).value();
  const auto jvm =
      std::ranges::find_if(maps, [](const MapEntry& entry) { return entry.path.ends_with("/libjvm.so"); });
  FileRegistry files;
  const auto file = files.open(pid, *jvm);
  const hotspot::HotspotAttachment attachment(
      pid, {hotspot::find_table_symbols(*file), file->load_bias(*jvm).value()}, live);
  reader = attachment.thread_reader({pid, nullptr, live});
  snapshot = reader->take_snapshot();
  EXPECT_THAT(snapshot.gaps, testing::IsEmpty());
}

const Actor& JavaReading::thread(const std::string& name) const {
  for (const Actor& actor : snapshot.actors) {
    if (snapshot.name_of(actor).name == name) return actor;
  }
  throw std::runtime_error("no thread is called " + name);
}
