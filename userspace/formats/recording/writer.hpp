#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/output.hpp"
#include "formats/recording/retention.hpp"
#include "model/sink.hpp"

namespace pintrace {

namespace recording {
class Recorder;
}

// Writes a recording. What it is given is in the file within a second, even if no further call comes.
class RecordingWriter final : public EventSink {
 public:
  // "-" is standard output. Throws if the file cannot be written, and leaves it untouched until begin().
  // With a limit, it goes on in the recording that is there.
  explicit RecordingWriter(const std::string& path, const RecordingLimits& limits = {});
  ~RecordingWriter() override;

  [[nodiscard]] const FileOutput& file() const { return file_; }
  // Call it first, from trace()'s `on_attached`, so that the saving thread inherits the blocked signals.
  void begin();

  void write(const Event& event) override;
  void diagnose(const Dump& dump) override;
  void recover(const Recovery& recovery) override;
  void update(const Status& status) override;
  // Writes nothing: a block for every event would double the size.
  void flush() override {}
  void finish(const Summary& summary) override;

 private:
  void change(const std::function<void()>& action);
  void save_in_time(const std::stop_token& stop);

  FileOutput file_;
  RecordingLimits limits_;
  std::vector<recording::Retention::Chunk> earlier_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::unique_ptr<recording::Recorder> recorder_;
  bool unsaved_ = false;
  bool updated_ = false;
  std::exception_ptr failure_;
  std::jthread saver_;
};

}  // namespace pintrace
