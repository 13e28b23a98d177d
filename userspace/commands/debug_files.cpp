#include "commands/debug_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "base/user_path.hpp"
#include "runtimes/list/all_runtimes.hpp"
#include "system/symbols/inlining.hpp"
#include "system/symbols/module.hpp"

namespace pintrace {
namespace {

std::unique_ptr<Module> open_debug_file(const std::string& path) {
  const auto refusal = [&](std::string_view problem) {
    return Error(
        fmt::format("--debug-file {}: {}; give the program as it was before strip, or its .debug file", path,
                    problem),
        ExitStatus::usage);
  };
  auto file = std::make_shared<MappedFile>();
  try {
    file->fd = open_user_file(path, O_NONBLOCK);
  } catch (const PathError& error) {
    throw refusal(error.what());
  }
  file->path = std::filesystem::absolute(path);
  file->root = Fd(open("/", O_PATH | O_CLOEXEC));
  auto module = std::make_unique<Module>(file);
  if (!module->has_names()) throw refusal("it is no ELF file with symbols");
  return module;
}

// "app" and "app.debug", or "app-stripped" and "app".
bool have_like_names(std::string_view module, std::string_view path) {
  const std::string_view file = base_name(path);
  return file.starts_with(module) || module.starts_with(file.substr(0, file.find('.')));
}

}  // namespace

DebugFiles::DebugFiles(const std::vector<std::string>& paths) : runtimes_(all_runtimes()) {
  for (const std::string& path : paths) {
    File& file = files_.emplace_back(File{path, open_debug_file(path), {}});
    file.build_id = file.module->build_id().bytes;
  }
}

DebugFiles::~DebugFiles() = default;

DebugFiles::File* DebugFiles::file_for(const Frame& frame, const Stack& stack) {
  constexpr std::size_t kMostListed = 4;
  if (frame.language != Language::native || !frame.file.empty() || frame.module.empty()) return nullptr;
  const auto recorded = std::ranges::find(stack.build_ids, frame.module, &BuildId::module);
  const bool has_id = recorded != stack.build_ids.end() && !recorded->bytes.empty();
  const auto file = std::ranges::find_if(files_, [&](const File& one) {
    return has_id ? one.build_id == recorded->bytes
                  : frame.origin != FrameOrigin::runtime && have_like_names(frame.module, one.path);
  });
  if (file == files_.end()) {
    if (frame.origin == FrameOrigin::own && unnamed_modules_.size() < kMostListed)
      unnamed_modules_.insert(frame.module);
    return nullptr;
  }
  file->was_used = true;
  file->was_unchecked |= !has_id;
  return &*file;
}

DebugFiles::Named DebugFiles::name(const Event& event) {
  Stack stack{{}, event.stack->truncated};
  Named named;
  for (const Frame& recorded : event.stack->frames) {
    named.first_frame.push_back(static_cast<int>(stack.frames.size()));
    File* file = named.files.emplace_back(file_for(recorded, *event.stack));
    for (Frame frame : file != nullptr ? file->module->frames_at(recorded.address) : std::vector{recorded}) {
      frame.module = recorded.module;
      if (recorded.origin == FrameOrigin::library) frame.origin = std::max(frame.origin, recorded.origin);
      stack.frames.push_back(std::move(frame));
    }
  }
  named.first_frame.push_back(static_cast<int>(stack.frames.size()));
  const bool is_changed = std::ranges::count(named.files, nullptr) != std::ssize(named.files);
  const auto dropped = static_cast<int>(
      is_changed ? runtimes_.at(static_cast<std::size_t>(event.runtime))->polish(stack.frames, event) : 0);
  stack.frames.erase(stack.frames.begin(), stack.frames.begin() + dropped);
  for (int& first : named.first_frame) first -= dropped;
  named.stack = std::make_shared<const Stack>(std::move(stack));
  return named;
}

int DebugFiles::new_depth(const Named& named, int depth, std::uint64_t taken_at) {
  if (depth < 0 || depth >= std::ssize(named.files)) return -1;
  const auto index = static_cast<std::size_t>(depth);
  const int innermost = std::max(named.first_frame[index], 0);
  const int count = named.first_frame[index + 1] - innermost;
  if (count <= 1) return count == 1 ? innermost : -1;
  const auto now = std::span(named.stack->frames)
                       .subspan(static_cast<std::size_t>(innermost), static_cast<std::size_t>(count));
  if (taken_at != 0)
    return innermost +
           static_cast<int>(innermost_still_running(now, named.files[index]->module->frames_at(taken_at)));
  const auto own = std::ranges::find(now, FrameOrigin::own, &Frame::origin);
  return innermost + (own != now.end() ? static_cast<int>(own - now.begin()) : count - 1);
}

void DebugFiles::name_frames(Event& event) {
  if (is_empty()) return;
  const Named& named = named_.get(event.stack, [&](const Stack&) { return name(event); });
  event.stack = named.stack;
  for (HeldMonitor& held : event.held_monitors) held.depth = new_depth(named, held.depth, held.taken_at);
  for (PinningFrame& frame : event.pinning_frames)
    frame.depth = new_depth(named, frame.depth, frame.taken_at);
}

void DebugFiles::check_use() const {
  for (const File& file : files_) {
    if (file.was_unchecked)
      notice(
          fmt::format("warning: there is no build id to check {} by, so its names are right only if it is of "
                      "the same build",
                      file.path));
    if (file.was_used) continue;
    if (unnamed_modules_.empty()) {
      notice(fmt::format("warning: no frame needed a name from {}", file.path));
      continue;
    }
    throw Error(fmt::format("--debug-file {} is of another build than {}, whose frames lack names; compare "
                            "the build ids with readelf -n",
                            file.path, fmt::join(unnamed_modules_, " and ")),
                ExitStatus::usage);
  }
}

}  // namespace pintrace
