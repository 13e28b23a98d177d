#include "formats/top/navigator.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace pintrace::top {
namespace {

using Kind = Navigator::Request::Kind;

constexpr int kFarAway = 1'000'000;
constexpr int kPaneHeight = 5;

Lines help_lines() {
  constexpr auto kRows = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Up Down", "Move; also j and k, PgUp and PgDn, Home and End"},
      {"Enter", "Open a process's sites and threads, and then a stack"},
      {"Esc", "Go back, or clear the filter"},
      {"s", "Sort by verdict, held, cpu, queue, service or pid"},
      {"/", "Filter by pid, name, unit, container, pod, verdict or line"},
      {"Space", "Pause the screen; tracing goes on"},
      {"d", "Save a dump of the process here, as JSON"},
      {"r", "Read the threads of the open process again"},
      {"q", "Quit"},
      {"", ""},
      {"CARRIERS", "How many are held now, of all. An event loop is one."},
      {"HELD", "Their time in pins and blocked calls, however short"},
      {"CPU", "Their time on a CPU"},
      {"WAIT", "Their time waiting for a CPU, or paused as by a collection"},
      {"QUEUE", "Threads that wait for a carrier"},
      {"WORST LINE", "What the verdict says to change, or else the worst recent hold"},
      {"-", "Not known, or it has no carriers"},
  });
  Lines lines;
  for (const auto& [name, meaning] : kRows)
    lines.push_back({{{fmt::format("{:>11}  ", name), Tone::strong}, {std::string(meaning)}}});
  return lines;
}

// The least scrolling that shows the rows from `first` up to `end`.
void reveal(int& top, std::size_t first, std::size_t end, int height) {
  top = std::min(std::max(top, static_cast<int>(end) - height), static_cast<int>(first));
}

std::size_t moved(std::size_t index, int step, std::size_t count) {
  return static_cast<std::size_t>(std::clamp(static_cast<int>(index) + step, 0, static_cast<int>(count) - 1));
}

}  // namespace

void Navigator::show(Snapshot snapshot) {
  const auto open = std::ranges::find(snapshot.processes, opened_.status.pid,
                                      [](const ProcessOverview& process) { return process.status.pid; });
  const bool is_alive = open != snapshot.processes.end();
  if (is_paused_) {
    if (is_alive && !opened_.dump) opened_.dump = open->dump;
    return;
  }
  has_ended_ = !is_alive;
  if (is_alive) opened_ = *open;
  snapshot_ = std::move(snapshot);
}

void Navigator::resize(int width, int height) {
  width_ = width;
  height_ = height;
}

int Navigator::step_of(int key) const {
  if (key == kUp || key == 'k') return -1;
  if (key == kDown || key == 'j') return 1;
  if (key == kPageUp || key == kPageDown) return (key == kPageUp ? -1 : 1) * std::max(body_height() / 2, 1);
  return key == kHome ? -kFarAway : key == kEnd ? kFarAway : 0;
}

std::size_t Navigator::find_row(std::span<const ProcessOverview* const> processes) {
  const auto found =
      std::ranges::find_if(processes, [&](const auto* process) { return process->status.pid == pid_; });
  row_ = found != processes.end() ? static_cast<std::size_t>(found - processes.begin())
         : pid_                   ? moved(row_, 0, processes.size())
                                  : 0;
  return row_;
}

std::size_t Navigator::find_item(const ProcessPage& page) const {
  if (item_ < page.items.size() && page.items[item_].key == item_key_) return item_;
  const auto found = std::ranges::find(page.items, item_key_, &ProcessPage::Item::key);
  return found != page.items.end() ? static_cast<std::size_t>(found - page.items.begin())
                                   : moved(item_, 0, page.items.size());
}

void Navigator::type(int key) {
  constexpr std::size_t kLongestFilter = 200;
  if (key == kErase && !filter_.empty()) filter_ = cut_text(filter_, filter_.size() - 1);
  if (key == kBack) filter_.clear();
  if (key >= ' ' && filter_.size() < kLongestFilter) filter_ += static_cast<char>(key);
  is_typing_ = key >= 0 || key == kErase;
  pid_.reset();
}

Navigator::Request Navigator::press(int key) {
  message_.clear();
  if (is_typing_) {
    type(key);
  } else if (key == 'q') {
    return {Kind::quit};
  } else if (shows_help_) {
    help_top_ += step_of(key);
    shows_help_ = step_of(key) != 0;
  } else if (key == '?' || key == 'h') {
    shows_help_ = true;
  } else if (key == ' ' || key == 'p') {
    is_paused_ = !is_paused_;
  } else {
    return level_ == Level::list ? press_in_list(key) : press_in_process(key);
  }
  return {};
}

Navigator::Request Navigator::press_in_list(int key) {
  if (key == 's') order_ = static_cast<Order>((static_cast<std::size_t>(order_) + 1) % kOrderNames.size());
  if (key == kBack) filter_.clear();
  is_typing_ = key == '/';
  const auto processes = chosen();
  if (processes.empty()) return {};
  const ProcessOverview& process = *processes[moved(find_row(processes), step_of(key), processes.size())];
  if (step_of(key) != 0 || key == kOpen) pid_ = process.status.pid;
  if (key == 'd') return {Kind::save_dump, process.status.pid};
  if (key != kOpen) return {};
  level_ = Level::process;
  opened_ = process;
  has_ended_ = false;
  item_key_.clear();
  item_ = 0;
  process_top_ = 0;
  return {Kind::take_dump, process.status.pid};
}

// It scrolls to an item before it leaves it, so that no line of a long page is skipped.
void Navigator::move_in_process(int step, const ProcessPage& page) {
  const std::size_t now = page.items.empty() ? 0 : find_item(page);
  const bool is_below =
      page.items.empty() || static_cast<int>(page.items[now].end_line) > process_top_ + body_height();
  if (page.items.empty() || (is_below && step == 1) || (now == 0 && step < 0)) {
    process_top_ += step;
    return;
  }
  item_ = moved(now, step, page.items.size());
  const ProcessPage::Item& item = page.items[item_];
  item_key_ = item.key;
  reveal(process_top_, step == -kFarAway ? 0 : item.first_line, item.end_line, body_height());
}

Navigator::Request Navigator::press_in_process(int key) {
  const std::uint32_t pid = opened_.status.pid;
  if (key == 'd') return {Kind::save_dump, pid, (level_ == Level::stack ? stacked_ : opened_).dump};
  if (key == kBack || key == kErase) {
    level_ = level_ == Level::stack ? Level::process : Level::list;
  } else if (level_ == Level::stack) {
    stack_top_ += step_of(key);
  } else if (key == 'r') {
    is_paused_ = false;
    return {Kind::take_dump, pid};
  } else if (const ProcessPage page = process_page(opened_, width_); step_of(key) != 0) {
    move_in_process(step_of(key), page);
  } else if (key == kOpen && !page.items.empty()) {
    item_ = find_item(page);
    item_key_ = page.items[item_].key;
    stacked_ = opened_;
    stack_top_ = 0;
    level_ = Level::stack;
  }
  return {};
}

Lines Navigator::scrolled(Lines lines, int& top) const {
  top = std::clamp(top, 0, std::max(static_cast<int>(lines.size()) - body_height(), 0));
  lines.erase(lines.begin(), lines.begin() + top);
  return lines;
}

Lines Navigator::render_list() {
  const auto processes = chosen();
  Lines lines = process_table(processes, width_);
  if (processes.empty()) {
    lines.emplace_back();
    add_wrapped(lines,
                filter_.empty() ? "No process can be traced yet; pintrace doctor -p PID says why one cannot."
                                : "No process matches the filter; Esc clears it.",
                width_, Tone::faint);
    return lines;
  }
  const std::size_t row = find_row(processes);
  const bool has_pane = body_height() > 2 * kPaneHeight;
  const int rows = std::max(body_height() - 1 - (has_pane ? kPaneHeight + 1 : 0), 1);
  list_top_ = std::min(list_top_, std::max(static_cast<int>(processes.size()) - rows, 0));
  reveal(list_top_, row, row + 1, rows);
  lines[row + 1].is_selected = true;
  lines.erase(lines.begin() + 1, lines.begin() + 1 + list_top_);
  lines.resize(static_cast<std::size_t>(rows) + 1);
  if (!has_pane) return lines;
  const int below = static_cast<int>(processes.size()) - list_top_ - rows;
  lines.push_back(line_with(below > 0 ? fmt::format("{:>7} more", below) : "", Tone::faint));
  lines.push_back(line_with(fit_start(describe_identity(processes[row]->status), width_), Tone::strong));
  Lines sentence;
  add_wrapped(sentence, describe_state(*processes[row]), width_);
  // Its end has the line to change.
  if (std::ssize(sentence) >= kPaneHeight) {
    sentence.erase(sentence.begin() + 1, sentence.end() - (kPaneHeight - 2));
    sentence[1].pieces[0].text = "... " + fit_end(sentence[1].pieces[0].text, width_ - 4);
  }
  lines.insert(lines.end(), sentence.begin(), sentence.end());
  return lines;
}

Lines Navigator::render_process() {
  ProcessPage page = process_page(level_ == Level::stack ? stacked_ : opened_, width_);
  if (page.items.empty()) return scrolled(std::move(page.lines), process_top_);
  const ProcessPage::Item& item = page.items[find_item(page)];
  if (level_ == Level::stack) return scrolled(item.stack(), stack_top_);
  for (std::size_t line = item.first_line; line < item.end_line; ++line) page.lines[line].is_selected = true;
  return scrolled(std::move(page.lines), process_top_);
}

Line Navigator::footer() const {
  if (is_typing_) return {{{"Filter: ", Tone::strong}, {fit_end(printable(filter_) + "_", width_ - 9)}}};
  if (!message_.empty()) return line_with(fit_start(printable(message_), width_), Tone::warning);
  if (shows_help_) return line_with("Any key goes back", Tone::faint);
  if (level_ != Level::list) {
    return line_with(level_ == Level::stack
                         ? "Up Down scroll  Esc back  d save dump  ? help  q quit"
                         : "Enter stack  Esc back  r read again  d save dump  ? help  q quit",
                     Tone::faint);
  }
  return {{{filter_.empty() ? "" : "Filter: " + printable(filter_) + "  ", Tone::warning},
           {fmt::format("Enter open  s sort: {}  / filter  Space pause  d save dump  ? help  q quit",
                        kOrderNames.at(static_cast<std::size_t>(order_))),
            Tone::faint}}};
}

Lines Navigator::render() {
  Line heading = host_heading(snapshot_);
  const bool shows_ended = has_ended_ && level_ != Level::list;
  if (is_paused_ || shows_ended)
    heading.pieces.insert(heading.pieces.begin() + 1,
                          {is_paused_ ? "PAUSED  " : "IT HAS ENDED  ", Tone::warning});
  Lines lines = shows_help_             ? scrolled(help_lines(), help_top_)
                : level_ == Level::list ? render_list()
                                        : render_process();
  lines.resize(static_cast<std::size_t>(body_height()));
  lines.insert(lines.begin(), std::move(heading));
  lines.push_back(footer());
  return lines;
}

}  // namespace pintrace::top
