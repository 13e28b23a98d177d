#include "runtimes/python/python_places.hpp"

#include "base/top_of.hpp"
#include "runtimes/python/bytecode/call_shape.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::python {
namespace {

constexpr Address kNamesOfCode = 32, kHandlersOfCode = 40;
constexpr std::uint64_t kLongestCode = std::uint64_t{128} * 1024;
// A large application needs about a hundredth of this.
constexpr std::uint64_t kMostEffort = std::uint64_t{64} * 1024 * 1024;

bool fits(const LibraryFunction& function, std::span<const Frame> frames, std::size_t depth) {
  if (function.callee.empty()) return true;
  return depth == 0 ? function.callee == kNoCallee : frames[depth - 1].function.ends_with(function.callee);
}

// Here a `call` is the index of a frame.
PlaceFacts match_libraries(std::span<const Frame> frames) {
  PlaceFacts facts;
  bool may_wait = true;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    bool waits = false;
    for (const LibraryFunction* function : library_functions_of(frames[depth])) {
      const bool is_wait = function->use == FunctionUse::waits;
      if (!fits(*function, frames, depth) || (is_wait && (waits || !may_wait))) continue;
      facts.matches.push_back({function, depth});
      if (!is_wait) continue;
      waits = true;
      if (function->kind != WaitKind::unknown) facts.wait = {function, depth};
      if (facts.wait.function != nullptr) facts.calls_in_wait = depth + 1;
    }
    may_wait = may_wait && (waits || frames[depth].origin == FrameOrigin::runtime);
  }
  return facts;
}

std::string api_of(const PlaceFacts& facts) {
  const LibraryFunction* wait = facts.wait.function;
  if (wait == nullptr) return {};
  if (wait->kind == WaitKind::pool) return std::string(wait->pool->name);
  const std::string_view function = wait->name.substr(wait->name.find(':') + 1);
  const std::size_t dot = function.find('.');
  return std::string(dot != std::string_view::npos ? function.substr(0, dot) : "");
}

}  // namespace

Standing PythonPlaces::standing_of(const Calls& calls) {
  const std::span<const Call> shown = top_of(calls.innermost_first, PY_MOST_FRAMES);
  const bool is_whole = calls.is_whole && shown.size() == calls.innermost_first.size();
  std::uint64_t hash = is_whole ? 1 : 0;
  for (const Call& call : shown) hash = mix(mix(hash, call.code), call.position);
  std::optional<std::uint32_t> index = table_.find(hash);
  if (!index)
    index = table_.has_room() ? add(hash, {{shown.begin(), shown.end()}, is_whole, calls.are_suspended}) : 0;
  return {calls, *index, table_[*index].extra};
}

std::uint32_t PythonPlaces::add(std::uint64_t hash, const Calls& calls) {
  const auto stack = std::make_shared<const Stack>(namer_.name(calls));
  const std::vector<Frame>& frames = stack->frames;
  if (stack->truncated && frames.size() < PY_MOST_FRAMES / 2) return 0;
  std::vector<std::size_t> call_of;
  for (std::size_t index = 0; call_of.size() < frames.size(); ++index) {
    if (!namer_.is_hidden(calls.innermost_first.at(index))) call_of.push_back(index);
  }
  const auto shape_at = [&](std::size_t depth, std::optional<WaitKind> takes_from = {}) {
    return try_read([&] { return shape_of(calls.innermost_first[call_of[depth]], takes_from); });
  };

  PlaceFacts facts = match_libraries(frames);
  Place place{.stack = stack, .call_depth = facts.calls_in_wait, .api = api_of(facts)};
  for (std::size_t depth = place.call_depth;
       depth < frames.size() && place.shapes.size() < Place::kMostShapes; ++depth) {
    const auto shape =
        shape_at(depth, depth == place.call_depth ? std::optional(facts.kind()) : std::nullopt);
    if (!shape) break;
    place.shapes.push_back(*shape);
  }
  const auto first_own =
      static_cast<std::size_t>(std::ranges::find(frames, FrameOrigin::own, &Frame::origin) - frames.begin());
  place.awaits_work = std::ranges::any_of(facts.matches, [&](const PlaceFacts::Match& match) {
    if (match.call > first_own) return false;
    if (match.function->use != FunctionUse::fetches_work)
      return match.function->use == FunctionUse::awaits_work;
    const auto shape = shape_at(match.call);
    return shape && shape->in_loop && !shape->uses_item && !shape->uses_outer_item;
  });

  for (PlaceFacts::Match& match : facts.matches) match.call = call_of[match.call];
  if (facts.wait.function != nullptr) {
    facts.wait.call = call_of[facts.wait.call];
    facts.calls_in_wait = call_of[facts.calls_in_wait - 1] + 1;
  }
  facts.blocks = find_blocks(calls);
  return table_.add(hash, frames.size(), {std::make_shared<const Place>(std::move(place)), std::move(facts)});
}

PythonPlaces::Code& PythonPlaces::code_at(Address address) {
  if (const auto known = codes_.find(address); known != codes_.end()) return known->second;
  if (effort_ > kMostEffort) throw ReadError();
  const auto table = objects_.bytes_of(objects_.memory().require(address + kHandlersOfCode), kLongestCode);
  effort_ += table.size();
  return codes_.emplace(address, Code{decode_handlers(table)}).first->second;
}

const ControlFlow& PythonPlaces::flow_of(Address address) {
  // Decoding takes far longer than one walk, and its result is larger than the code.
  constexpr std::uint64_t kWalksPerDecoding = 16;
  const Interpreter& python = objects_.python();
  Code& code = code_at(address);
  if (effort_ > kMostEffort) throw ReadError();
  if (!code.flow) {
    code.flow = try_read([&] {
      const auto bytes = objects_.bytes_at(address + python.offsets.bytecodes,
                                           2 * objects_.memory().require(address + PY_SIZE), kLongestCode);
      effort_ += kWalksPerDecoding * bytes.size();
      return ControlFlow(python.minor, decode_instructions(python.minor, bytes, code.handlers));
    });
  }
  if (!*code.flow) throw ReadError();
  effort_ += (*code.flow)->code().size();
  return **code.flow;
}

std::vector<PlaceFacts::Block> PythonPlaces::find_blocks(const Calls& calls) {
  const Interpreter& python = objects_.python();
  // Up to 3.12, a suspended frame's position is still that of its `yield`, which has a handler of its own.
  const std::uint32_t step = calls.are_suspended && python.minor <= 12 ? 1 : 0;
  std::vector<PlaceFacts::Block> blocks;
  for (std::size_t index = 0; index < calls.innermost_first.size(); ++index) {
    const Call& call = calls.innermost_first[index];
    const Handler* handler = handler_at(code_at(call.code).handlers, position_in_code(python, call) + step);
    if (handler != nullptr && handler->depth > 0) blocks.push_back({index, handler->depth});
  }
  return blocks;
}

// `takes_from` is for the frame that has called into the wait. If that is of no known kind, the frame has
// called C, and may be in a SimpleQueue.
CallShape PythonPlaces::shape_of(const Call& call, std::optional<WaitKind> takes_from) {
  if (const auto known = shapes_.find({call.position, takes_from}); known != shapes_.end())
    return known->second;
  const ControlFlow& flow = flow_of(call.code);
  const std::uint32_t position = position_in_code(objects_.python(), call);
  const auto is_one_of = [&](std::vector<std::string_view> names) {
    return [this, &call, names = std::move(names)](std::uint32_t index) {
      const Address all = objects_.memory().require(call.code + kNamesOfCode);
      return std::ranges::count(names, objects_.text_of(objects_.item_of_tuple(all, index))) != 0;
    };
  };
  CallShape shape = shape_of_call(flow, position);
  const bool enters_block = flow.code()[flow.index_at(position)].role == OpcodeRole::with;
  if (takes_from == WaitKind::semaphore)
    shape.gives_back =
        enters_block || gives_back(flow, position, is_one_of({"acquire"}), is_one_of({"release"}));
  if (takes_from == WaitKind::queue || takes_from == WaitKind::unknown)
    shape.gives_back = gives_back(flow, position, is_one_of({"get"}), is_one_of({"put", "put_nowait"}));
  return shapes_[{call.position, takes_from}] = shape;
}

}  // namespace pintrace::python
