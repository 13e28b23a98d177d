#pragma once

#include <cstdint>

#include "model/runtime_kinds.hpp"
#include "recording.pb.h"

namespace pintrace::recording {

// Earlier versions say only whether a scheduler is an event loop.
SchedulerKind old_scheduler(schema::Runtime runtime, bool on_loop);

// Rewrites the stacks and shapes of a block of that version. Throws Damage.
void migrate_events(std::uint32_t version, schema::Block& block);

}  // namespace pintrace::recording
