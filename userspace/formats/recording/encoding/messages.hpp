// Between the model's types and the schema's messages. Reading throws Damage for a value that means nothing.
#pragma once

#include <recording.pb.h>

#include "base/time.hpp"
#include "model/summary.hpp"

namespace pintrace::recording {

// How far a trace has come.
struct Progress {
  Summary summary;
  Nanos origin{};  // when it began
};

std::string serialize_stack(const Stack& stack);
Stack parse_stack(const std::string& bytes);

// These leave out the stacks, and the numbers that are in the event's row.
void write_shape(const Event& event, schema::Shape& shape);
Event read_shape(const schema::Shape& shape);

void write_build(const RuntimeBuild& build, schema::Build& message);
RuntimeBuild read_build(const schema::Build& message);

void write_settings(const Summary& summary, schema::Settings& settings);
void read_settings(const schema::Settings& settings, Summary& summary);

void write_difference(const Progress& from, const Progress& to, schema::Counts& counts);
void add_difference(const schema::Counts& counts, Progress& progress);

}  // namespace pintrace::recording
