#include "formats/recording/migrations/migration.hpp"

#include "formats/recording/encoding/limits.hpp"
#include "formats/recording/encoding/stored_dump.hpp"
#include "formats/recording/migrations/old_events.hpp"

namespace pintrace::recording {

void Migration::apply(std::string_view bytes, schema::Block& block) {
  retired::Block old;
  if (!old.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) throw Damage();
  migrate_events(version_, block);
  for (const retired::Diagnosis& standing : old.start().standing())
    block.mutable_start()->add_standing(pack_diagnosis(OldDumpAssembler().finish(standing).diagnosis));
  if (old.has_dump()) dump_.add(old.dump());
  if (!old.has_diagnosis()) return;
  const Dump dump = dump_.finish(old.diagnosis());
  block.set_dump_slice(pack_dump(dump, kLargestDump).bytes);
  block.set_diagnosis(pack_diagnosis(dump.diagnosis));
  // Version 1 has no recoveries, and only a deadlock is known to last.
  if (version_ > 1 || dump.diagnosis.verdict == Verdict::deadlocked) return;
  block.mutable_recovery()->set_unix_time(old.diagnosis().unix_time());
  block.mutable_recovery()->set_pid(dump.diagnosis.pid);
}

}  // namespace pintrace::recording
