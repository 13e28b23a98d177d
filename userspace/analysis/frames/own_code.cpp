#include "analysis/frames/own_code.hpp"

namespace pintrace {

bool OwnCode::matches(const Frame& frame) {
  bool found = false;
  for (std::size_t index = 0; index < patterns_.size(); ++index) {
    if (patterns_[index].found_in(frame) || patterns_[index].found_in(frame.module))
      found = used_[index] = true;
  }
  return found;
}

void OwnCode::apply(std::shared_ptr<const Stack>& stack) {
  if (is_empty()) return;
  was_applied_ |= !stack->frames.empty();
  stack = revised_.get(stack, [&](Stack revised) {
    for (Frame& frame : revised.frames) {
      if (frame.origin != FrameOrigin::runtime)
        frame.origin = matches(frame) ? FrameOrigin::own : FrameOrigin::library;
    }
    return std::make_shared<const Stack>(std::move(revised));
  });
}

void OwnCode::apply(Snapshot& snapshot) {
  for (std::shared_ptr<const Place>& place : snapshot.places) {
    Place revised = *place;
    apply(revised.stack);
    place = std::make_shared<const Place>(std::move(revised));
  }
}

std::vector<std::string> OwnCode::warnings() const {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < patterns_.size() && was_applied_; ++index) {
    if (!used_[index])
      lines.push_back("--own " + patterns_[index].text() +
                      " matched no frame; give a package, a namespace, a file or a jar");
  }
  return lines;
}

}  // namespace pintrace
