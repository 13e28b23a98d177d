#pragma once

#include "formats/top/process_list.hpp"
#include "formats/top/process_page.hpp"

namespace pintrace::top {

// A character, or one of these, which are none.
enum Key : int { kUp = -16, kDown, kPageUp, kPageDown, kHome, kEnd, kOpen, kBack, kErase };

// What the screen shows, and what each key does to that. It touches neither the terminal nor the trace.
class Navigator {
 public:
  struct Request {
    enum class Kind : std::uint8_t { none, quit, take_dump, save_dump };

    Kind kind = Kind::none;
    std::uint32_t pid = 0;
    std::shared_ptr<const Dump> shown = nullptr;  // to save; if it is null, a new one is wanted
  };

  // While it is paused, it takes only the dump that it waits for.
  void show(Snapshot snapshot);
  // In the last line, until the next key.
  void say(std::string message) { message_ = std::move(message); }
  void resize(int width, int height);
  Request press(int key);
  // One for each row of the screen.
  Lines render();

 private:
  enum class Level : std::uint8_t { list, process, stack };

  [[nodiscard]] std::vector<const ProcessOverview*> chosen() const {
    return choose_processes(snapshot_, filter_, order_);
  }
  [[nodiscard]] int body_height() const { return std::max(height_ - 2, 1); }
  // The step that a key takes, in rows.
  [[nodiscard]] int step_of(int key) const;
  std::size_t find_row(std::span<const ProcessOverview* const> processes);
  [[nodiscard]] std::size_t find_item(const ProcessPage& page) const;
  void type(int key);
  Request press_in_list(int key);
  Request press_in_process(int key);
  void move_in_process(int step, const ProcessPage& page);
  Lines render_list();
  Lines render_process();
  Lines scrolled(Lines lines, int& top) const;
  [[nodiscard]] Line footer() const;

  Snapshot snapshot_;
  int width_ = 80, height_ = 24;
  Level level_ = Level::list;
  bool is_paused_ = false, is_typing_ = false, shows_help_ = false;
  Order order_ = Order::verdict;
  std::string filter_, message_;
  std::optional<std::uint32_t> pid_;  // the selection follows the first row until it is moved
  std::size_t row_ = 0;
  ProcessOverview opened_;   // it outlives its process
  ProcessOverview stacked_;  // as of the moment when a stack was opened
  bool has_ended_ = false;
  std::string item_key_;
  std::size_t item_ = 0;
  int list_top_ = 0, process_top_ = 0, stack_top_ = 0, help_top_ = 0;
};

}  // namespace pintrace::top
