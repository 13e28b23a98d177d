// Each program here puts its threads and tasks into waits, and prints what a snapshot must say of them.
#include <regex>
#include <sstream>

#include "harness/tracing.hpp"
#include "runtimes/python/bytecode/opcodes.hpp"
#include "runtimes/python/python_threads.hpp"
#include "system/process/address_space.hpp"
#include "system/process/proc.hpp"

namespace pintrace::python {
namespace {

// The version is one such as "3_12", or "system".
Words python_command(const std::string& version, const std::string& script) {
  const std::string variable = "PYTHON" + version;
  const char* program = version == "system" ? "/usr/bin/python3" : std::getenv(variable.c_str());
  if (program == nullptr || !std::filesystem::exists(program))
    skip_test("this test needs Python " + version + "; set " + variable + ", or run scripts/test.sh");
  return {program, "-B", SOURCE_DIR "/tests/e2e/evidence/python/" + script};
}

Snapshot snapshot_of(Pid pid) {
  FileRegistry files;
  Symbols symbols;
  const std::vector<MapEntry> maps = read_executable_maps(pid).value();
  for (const MapEntry& entry : maps) {
    const auto file = files.open(pid, entry);
    if (const auto found = file ? Symbols::find(*file) : std::nullopt)
      symbols = found->moved_by(file->load_bias(entry).value());
  }
  const auto read_wait = [pid](Pid tid) { return read_os_wait(pid, tid); };
  return make_thread_reader(symbols, std::make_shared<LiveMemory>(pid), read_wait)->take_snapshot();
}

std::string flags_of(const CallShape& shape) {
  std::string flags;
  CallShape::fields(shape, [&](FieldName field, bool is_set) {
    if (is_set) flags += (flags.empty() ? "" : " ") + std::string(field.name);
  });
  return flags;
}

void add_resource(json& facts, const Snapshot& snapshot, const Resource& resource) {
  const auto name_of_actor = [&](const Edge& edge) {
    return snapshot.names.contains(edge.actor) ? snapshot.names.at(edge.actor) : "?";
  };
  facts["name"] = resource.name;
  facts["ended_holder"] = resource.ended_holder.has_value();
  if (resource.holder.actor != 0) facts["holder"] = name_of_actor(resource.holder);
  if (resource.capacity) facts["capacity"] = *resource.capacity;
  if (resource.lent) facts["lent"] = *resource.lent;
  if (!resource.borrowers) return;
  std::set<std::string> borrowers;
  for (const Edge& edge : resource.borrowers->edges)
    borrowers.insert(name_of_actor(edge) + (edge.inferred ? "?" : ""));
  facts["borrowers"] = borrowers;
}

// What is unknown is null.
json facts_of(const Snapshot& snapshot, const Actor& actor, Nanos oldest) {
  const Place& place = *snapshot.places[actor.place];
  json facts{{"kind", name_of(actor.kind)},
             {"duty", name_of(actor.duty)},
             {"timed", actor.timed},
             {"sends", actor.sends},
             {"api", place.api},
             {"awaits_work", place.awaits_work},
             {"shapes", place.shapes.size()}};
  facts["aged"] = actor.age > Nanos() && actor.age < oldest;
  if (actor.timeout != Nanos())
    facts["hours"] = std::chrono::round<std::chrono::hours>(actor.timeout).count();
  if (actor.fd >= 0) facts["fd"] = actor.fd;
  if (actor.resource != 0) facts["resource"] = actor.resource;
  if (!place.shapes.empty()) facts["shape"] = flags_of(place.shapes[0]);
  if (place.shapes.size() > 1) facts["outer_shape"] = flags_of(place.shapes[1]);
  if (const Resource* resource = snapshot.resource_of(actor)) add_resource(facts, snapshot, *resource);
  if (actor.work_queue != 0) {
    const WorkQueue& queue = snapshot.work_queues.at(actor.work_queue);
    facts["work_queue"] = queue.name;
    facts["backlog"] = queue.backlog;
    if (queue.completed) facts["completed"] = *queue.completed;
  }
  return facts;
}

void check_program(const Words& command) {
  const Nanos start = monotonic_now();
  Child program(command);
  program.await_out("\nready\n");
  const Snapshot snapshot = snapshot_of(static_cast<Pid>(program.pid()));
  EXPECT_THAT(snapshot.gaps, ElementsAre());
  std::map<std::string, json> found;
  for (const Actor& actor : snapshot.actors)
    found[snapshot.name_of(actor).name] = facts_of(snapshot, actor, monotonic_now() - start);
  const json expected = json::parse(lines_of(program.out()).at(0));
  ASSERT_FALSE(expected.empty());
  for (const auto& [name, facts] : expected.items()) {
    EXPECT_TRUE(found.contains(name)) << name;
    if (!found.contains(name)) continue;
    for (const auto& [fact, value] : facts.items())
      EXPECT_EQ(found[name][fact].dump(), value.dump()) << name << ": " << fact;
  }
}

OpcodeRole role_by_name(const std::string& name) {
  using enum OpcodeRole;
  static const std::vector<std::pair<OpcodeRole, std::regex>> patterns{
      {hidden, std::regex("INSTRUMENTED_LINE|INSTRUMENTED_INSTRUCTION|ENTER_EXECUTOR")},
      {nothing, std::regex("NOP|RESUME|MAKE_CELL|COPY_FREE_VARS|NOT_TAKEN|END_SEND|CLEANUP_THROW")},
      {extension, std::regex("EXTENDED_ARG")},
      {before_call, std::regex("PRECALL")},
      {constant, std::regex("LOAD_CONST")},
      {load, std::regex("LOAD_FAST(_CHECK|_BORROW)?|LOAD_DEREF")},
      {load_two, std::regex("LOAD_FAST.*_LOAD_FAST.*")},
      {load_name, std::regex("LOAD_NAME")},
      {load_global, std::regex("LOAD_GLOBAL")},
      {attribute, std::regex("LOAD_ATTR|LOAD_METHOD")},
      {special_method, std::regex("LOAD_SPECIAL")},
      {store, std::regex("STORE_(FAST|DEREF)")},
      {store_two, std::regex("STORE_FAST_STORE_FAST")},
      {store_and_load, std::regex("STORE_FAST_LOAD_FAST")},
      {store_name, std::regex("STORE_(NAME|GLOBAL)")},
      {unpack, std::regex("UNPACK_.*")},
      {copy, std::regex("COPY")},
      {discard, std::regex("POP_TOP")},
      {ends_statement,
       std::regex("STORE_(ATTR|SUBSCR|SLICE)|DELETE_.*|PUSH_EXC_INFO|POP_EXCEPT|POP_ITER|END_(ASYNC_)?FOR")},
      {call, std::regex("CALL(_KW|_FUNCTION_EX)?")},
      {with, std::regex("BEFORE_(ASYNC_)?WITH|WITH_EXCEPT_START")},
      {awaitable, std::regex("GET_AWAITABLE|GET_YIELD_FROM_ITER")},
      {send, std::regex("SEND")},
      {iterate, std::regex("FOR_ITER")},
      {iterate_async, std::regex("GET_ANEXT")},
      {test_back, std::regex("POP_JUMP_BACKWARD_.*")},
      {test, std::regex(".*JUMP.*_IF_.*")},
      {jump, std::regex("JUMP_FORWARD")},
      {jump_back, std::regex("JUMP_BACKWARD.*")},
      {returns, std::regex("RETURN_(VALUE|CONST)")},
      {raises, std::regex("RERAISE|RAISE_VARARGS")},
  };
  for (const auto& [role, pattern] : patterns) {
    if (std::regex_match(name, pattern)) return role;
  }
  return other;
}

class PythonRelease : public Tracing, public testing::WithParamInterface<std::string> {
 protected:
  static void check(const std::string& script, const Words& arguments = {}) {
    check_program(python_command(GetParam(), script) + arguments);
  }
};

TEST_P(PythonRelease, TheTableOfOpcodesIsTheReleasesOwn) {
  std::istringstream listing(run(python_command(GetParam(), "opcodes.py")));
  std::uint32_t minor = 0;
  listing >> minor;
  std::size_t count = 0, number = 0, caches = 0;
  for (std::string name; listing >> number >> caches >> name; ++count) {
    EXPECT_EQ(opcodes_of(minor).at(number).role, role_by_name(name)) << number << " " << name;
    EXPECT_EQ(opcodes_of(minor).at(number).caches, caches) << number << " " << name;
  }
  EXPECT_GT(count, 150);
}

TEST_P(PythonRelease, CallsHaveTheSameShapesInEach) { check("shapes.py"); }
TEST_P(PythonRelease, ThreadsSayWhatTheyWaitForAndWhoHasIt) { check("threads.py"); }
TEST_P(PythonRelease, TasksSayWhatTheyWaitForAndWhoHasIt) { check("tasks.py", {"asyncio"}); }
TEST_P(PythonRelease, TasksSayTheSameOnUvloop) { check("tasks.py", {"uvloop"}); }
TEST_P(PythonRelease, AnExitHandlerIsAShutdown) { check("exits.py", {"handler"}); }
TEST_P(PythonRelease, TheWaitForOtherThreadsAtExitIsAJoin) { check("exits.py", {"join"}); }

INSTANTIATE_TEST_SUITE_P(Each, PythonRelease, testing::Values("system", "3_11", "3_12", "3_13", "3_14"),
                         [](const auto& test) { return test.param; });

using PythonLibraries = Tracing;

// PYTHON_WITH_LIBRARIES may name an interpreter that has other releases of them than Debian's.
TEST_F(PythonLibraries, PoolsAndServersAreKnown) {
  const bool has_other = std::getenv("PYTHON_WITH_LIBRARIES") != nullptr;
  check_program(python_command(has_other ? "_WITH_LIBRARIES" : "system", "libraries.py"));
}

}  // namespace
}  // namespace pintrace::python
