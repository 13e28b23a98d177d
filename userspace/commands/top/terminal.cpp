#include "commands/top/terminal.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "formats/top/navigator.hpp"

#define NCURSES_NOMACROS
#include <curses.h>

namespace pintrace::top {
namespace {

constexpr int control(char letter) { return letter - '@'; }

struct Look {
  attr_t attributes;
  short colour;
};
// By Tone.
constexpr auto kLooks = std::to_array<Look>({{A_NORMAL, -1},
                                             {A_DIM, -1},
                                             {A_BOLD, -1},
                                             {A_NORMAL, COLOR_GREEN},
                                             {A_BOLD, COLOR_YELLOW},
                                             {A_BOLD, COLOR_RED},
                                             {A_BOLD, COLOR_CYAN}});

constexpr auto kNamedKeys = std::to_array<std::pair<int, Key>>({{KEY_UP, kUp},
                                                                {KEY_DOWN, kDown},
                                                                {KEY_PPAGE, kPageUp},
                                                                {KEY_NPAGE, kPageDown},
                                                                {KEY_HOME, kHome},
                                                                {KEY_END, kEnd},
                                                                {KEY_ENTER, kOpen},
                                                                {KEY_RIGHT, kOpen},
                                                                {'\n', kOpen},
                                                                {'\r', kOpen},
                                                                {KEY_LEFT, kBack},
                                                                {control('['), kBack},
                                                                {KEY_BACKSPACE, kErase},
                                                                {control('H'), kErase},
                                                                {0x7f, kErase}});

}  // namespace

struct Terminal::Screen {
  std::unique_ptr<SCREEN, void (*)(SCREEN*)> handle{newterm(nullptr, stdout, stdin), delscreen};
  WINDOW* window = stdscr;
};

Terminal::Terminal(bool colour) : screen_(std::make_unique<Screen>()), colour_(colour) {
  if (!screen_->handle || tigetstr("cup") == nullptr) {
    if (screen_->handle) endwin();
    throw Error(
        "this kind of terminal is unknown or cannot show a full screen; set TERM=xterm, or use --once");
  }
  constexpr int kEscapeMilliseconds = 50;
  // Ctrl-Z must come as a key, since its handler draws, and a signal could come to any thread.
  raw();
  noecho();
  keypad(screen_->window, true);
  nodelay(screen_->window, true);
  set_escdelay(kEscapeMilliseconds);
  curs_set(0);
  colour_ = colour_ && has_colors() && start_color() == OK && use_default_colors() == OK;
  for (std::size_t tone = 1; colour_ && tone < kLooks.size(); ++tone)
    init_pair(static_cast<short>(tone), kLooks.at(tone).colour, -1);
}

Terminal::~Terminal() { endwin(); }

int Terminal::width() const { return getmaxx(screen_->window); }
int Terminal::height() const { return getmaxy(screen_->window); }

void Terminal::draw(const Lines& lines) const {
  WINDOW* window = screen_->window;
  werase(window);
  for (int row = 0; row < std::min(height(), static_cast<int>(lines.size())); ++row) {
    const Line& line = lines[static_cast<std::size_t>(row)];
    int column = 0;
    for (const Piece& piece : line.pieces) {
      const auto tone = static_cast<std::size_t>(piece.tone);
      const std::string_view text = start_of(piece.text, width() - column);
      wattr_set(window, kLooks.at(tone).attributes, static_cast<short>(colour_ ? tone : 0), nullptr);
      if (!text.empty()) mvwaddnstr(window, row, column, text.data(), static_cast<int>(text.size()));
      column += width_of(text);
    }
    if (line.is_selected) mvwchgat(window, row, 0, -1, A_REVERSE, 0, nullptr);
  }
  wrefresh(window);
}

Terminal::Input Terminal::await_input(Nanos timeout) {
  pollfd keyboard{STDIN_FILENO, POLLIN, 0};
  poll(&keyboard, 1, static_cast<int>(timeout / std::chrono::milliseconds(1)));
  Input input{.keys = {}, .is_over = (keyboard.revents & ~POLLIN) != 0};
  for (int code = 0; !input.is_over && (code = wgetch(screen_->window)) != ERR;) {
    if (code == control('Z')) std::raise(SIGTSTP);
    if (code == control('L')) clearok(curscr, true);
    input.is_resized |= code == KEY_RESIZE || code == control('L') || code == control('Z');
    input.is_over = code == control('C');
    const auto* named = std::ranges::find(kNamedKeys, code, &std::pair<int, Key>::first);
    if (named != kNamedKeys.end() || (code >= ' ' && code < KEY_MIN))
      input.keys.push_back(named != kNamedKeys.end() ? named->second : code);
  }
  return input;
}

}  // namespace pintrace::top
