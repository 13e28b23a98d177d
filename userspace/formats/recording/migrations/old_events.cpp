#include "formats/recording/migrations/old_events.hpp"

#include "formats/recording/encoding/limits.hpp"
#include "migrations/retired.pb.h"

namespace pintrace::recording {
namespace {

// Version 1 tells the standard library from the runtime, and states no language.
void migrate_stack(std::string& bytes) {
  constexpr int kStandardLibrary = 1;
  schema::Stack stack;
  if (!stack.ParseFromString(bytes)) throw Damage();
  for (schema::Frame& frame : *stack.mutable_frames()) {
    if (static_cast<int>(frame.origin()) == kStandardLibrary) frame.set_origin(schema::Frame::RUNTIME);
    const bool is_java = frame.module().empty() && frame.address() == 0;
    frame.set_language(is_java ? schema::Frame::JAVA : schema::Frame::NATIVE);
  }
  bytes = stack.SerializeAsString();
}

void migrate_shape(std::string& bytes) {
  constexpr std::uint32_t kFirstWithLockingMode = 24;
  schema::Shape shape;
  retired::Shape old;
  if (!shape.ParseFromString(bytes) || !old.ParseFromString(bytes)) throw Damage();
  shape.set_scheduler(static_cast<schema::Scheduler>(old_scheduler(shape.runtime(), old.on_loop())));
  // Version 1 stores advice, which is now worked out. Only that tells of a JDK whose monitors need not pin.
  if (old.advice().find("LockingMode") != std::string::npos) shape.set_release(kFirstWithLockingMode);
  bytes = shape.SerializeAsString();
}

}  // namespace

SchedulerKind old_scheduler(schema::Runtime runtime, bool on_loop) {
  if (runtime == schema::HOTSPOT) return on_loop ? SchedulerKind::netty : SchedulerKind::virtual_threads;
  if (runtime != schema::PYTHON && runtime != schema::GREEN) throw Damage();
  return runtime == schema::PYTHON ? SchedulerKind::asyncio : SchedulerKind::green;
}

void migrate_events(std::uint32_t version, schema::Block& block) {
  if (version == 1)
    std::for_each(block.mutable_stacks()->begin(), block.mutable_stacks()->end(), migrate_stack);
  std::for_each(block.mutable_shapes()->begin(), block.mutable_shapes()->end(), migrate_shape);
}

}  // namespace pintrace::recording
