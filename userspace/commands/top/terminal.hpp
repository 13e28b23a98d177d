#pragma once

#include <optional>

#include "base/time.hpp"
#include "formats/top/screen.hpp"

namespace pintrace::top {

// The whole terminal, through ncurses. It is given back as it was. For one thread at a time.
class Terminal {
 public:
  // Throws if the terminal cannot show a full screen.
  explicit Terminal(bool colour);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] int width() const;
  [[nodiscard]] int height() const;
  void draw(const Lines& lines) const;

  struct Input {
    std::vector<int> keys;  // as the Navigator takes them
    bool is_resized = false;
    bool is_over = false;  // by Ctrl-C, or since the terminal has gone
  };
  Input await_input(Nanos timeout);

 private:
  struct Screen;
  std::unique_ptr<Screen> screen_;
  bool colour_;
};

}  // namespace pintrace::top
