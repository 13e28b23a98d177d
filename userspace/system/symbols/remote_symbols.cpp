#include "system/symbols/remote_symbols.hpp"

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "system/symbols/file_symbols.hpp"
#include "system/symbols/wire.hpp"

namespace pintrace {

// The file's path follows. Each request has all that a fresh process needs.
struct RemoteSymbols::Request {
  const RemoteSymbols* asker = nullptr;  // only as a key
  Address address = 0;
  Question question = Question::facts;
  Detail detail = Detail::nothing;
};

// The side in the child. An answer starts with whether there is anything.
class RemoteSymbols::Server {
 public:
  std::string answer(std::string_view bytes, Fd fd, Fd root) {
    const auto request = wire::take<Request>(bytes);
    std::string answer(1, 1);
    if (request.question == Question::forget) {
      files_.erase(request.asker);
      return answer;
    }
    MappedFile file;
    file.fd = std::move(fd);
    file.root = std::move(root);
    file.path = bytes;
    FileSymbols& symbols =
        files_.try_emplace(request.asker, std::move(file), request.detail == Detail::lines).first->second;
    if (request.question == Question::facts) put_facts(answer, symbols);
    if (request.question == Question::frames) put_frames(answer, symbols.frames_at(request.address));
    if (request.question != Question::rule) return answer;
    const auto rule = symbols.rule_at(request.address);
    return rule ? answer + rule->to_bytes() : std::string(1, 0);
  }

 private:
  static void put_facts(std::string& answer, const FileSymbols& symbols) {
    wire::put_list(answer, symbols.build_id());
    wire::put(answer, symbols.has_lines());
    wire::put(answer, symbols.has_names());
  }

  static void put_frames(std::string& answer, const std::vector<SourceFrame>& frames) {
    constexpr std::size_t kMostText = std::size_t{64} * 1024;
    const std::size_t longest = kMostText / 2 / frames.size();
    for (const SourceFrame& frame : frames) {
      wire::put_list(answer, cut_text(frame.function, longest));
      wire::put_list(answer, cut_text(frame.file, longest));
      wire::put(answer, frame.line);
    }
  }

  std::map<const RemoteSymbols*, FileSymbols> files_;
};

std::shared_ptr<LimitedProcess> RemoteSymbols::make_reader(LimitedProcess::Limits limits) {
  return std::make_shared<LimitedProcess>(
      limits, [server = std::make_shared<Server>()](std::string_view request, Fd fd, Fd root) {
        return server->answer(request, std::move(fd), std::move(root));
      });
}

std::shared_ptr<LimitedProcess> RemoteSymbols::shared_reader() {
  constexpr LimitedProcess::Limits kLimits{.memory = std::size_t{256} << 20,
                                           .cpu_time = std::chrono::seconds(10)};
  static std::mutex mutex;
  static std::weak_ptr<LimitedProcess> in_use;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<LimitedProcess> reader = in_use.lock();
  if (!reader) in_use = reader = make_reader(kLimits);
  return reader;
}

RemoteSymbols::RemoteSymbols(const MappedFile& file, bool with_lines, std::shared_ptr<LimitedProcess> reader)
    : file_(file), detail_(with_lines ? Detail::lines : Detail::names), reader_(std::move(reader)) {}

RemoteSymbols::~RemoteSymbols() {
  const Request request{.asker = this, .question = Question::forget};
  reader_->tell({reinterpret_cast<const char*>(&request), sizeof request});
}

Read<std::string> RemoteSymbols::ask(Question question, Address address) try {
  while (detail_ != Detail::nothing) {
    std::string request;
    wire::put(request, Request{this, address, question, detail_});
    if (const auto answer = reader_->ask(request + file_.path, file_.fd, file_.root))
      return answer->front() != 0 ? Read<std::string>(answer->substr(1)) : Absent();
    detail_ = detail_ == Detail::lines ? Detail::names : Detail::nothing;
    facts_.reset();
    notice(fmt::format("{} is damaged, or takes too much memory or time to read, so its frames have no {}",
                       file_.path, detail_ == Detail::names ? "lines" : "names"));
  }
  return Absent();
} catch (const Error&) {
  return Failed();
}

RemoteSymbols::Facts RemoteSymbols::facts() {
  if (facts_) return *facts_;
  const Read<std::string> answer = ask(Question::facts, 0);
  if (!answer) return {};
  std::string_view bytes = *answer;
  return facts_.emplace(
      Facts{wire::take_list<std::string>(bytes), wire::take<bool>(bytes), wire::take<bool>(bytes)});
}

Read<std::string> RemoteSymbols::rule_at(Address address) { return ask(Question::rule, address); }

Read<std::vector<SourceFrame>> RemoteSymbols::frames_at(Address address) {
  const Read<std::string> answer = ask(Question::frames, address);
  if (answer.has_failed()) return Failed();
  if (!answer) return Absent();
  std::vector<SourceFrame> frames;
  for (std::string_view bytes = *answer; !bytes.empty();) {
    frames.push_back({.function = wire::take_list<std::string>(bytes),
                      .file = wire::take_list<std::string>(bytes),
                      .line = wire::take<int>(bytes)});
  }
  return frames;
}

}  // namespace pintrace
