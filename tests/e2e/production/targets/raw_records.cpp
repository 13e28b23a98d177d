// Programs that fill in the records of pintrace/probes.h by hand: `raw_records NAME [ARGUMENT...]`.
#define PINTRACE_IMPLEMENTATION
#include <pintrace/probes.h>
// The header above goes first.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <latch>
#include <map>
#include <optional>
#include <random>
#include <system_error>
#include <thread>
#include <vector>

#include "handshake.hpp"

namespace {

constexpr std::size_t kPage = 4096;

char** arguments = nullptr;

class Carrier {
 public:
  explicit Carrier(const char* thread_name) : record(pintrace_carrier_start(nullptr)) {
    thread_.size = sizeof thread_;
    thread_.id = 1;
    thread_.name = thread_name;
    pintrace_mount(record, &thread_);
  }

  void begin_pin(const char* monitor_name = "Monitor") {
    monitor_ = {sizeof monitor_, PINTRACE_MONITOR, monitor_name, 0};
    wait_.size = sizeof wait_;
    wait_.operation = PINTRACE_MONITOR_ENTER;
    wait_.resource = &monitor_;
    pintrace_pin_begin(record, &wait_, PINTRACE_CAUSE_NATIVE_FRAME, nullptr, nullptr);
  }

  void pin(const char* monitor_name = "Monitor") {
    begin_pin(monitor_name);
    pintrace_pin_end(record);
  }

  // Prints a time before the pin's start.
  void sleep_pinned(std::optional<std::uint64_t> wrong_start = {}) {
    std::cout << std::chrono::steady_clock::now().time_since_epoch().count() << std::endl;
    begin_pin();
    if (wrong_start) record->pin_start_ns = *wrong_start;
    usleep(20'000);
    pintrace_pin_end(record);
  }

  pintrace_carrier* const record;

 private:
  pintrace_thread thread_{};
  pintrace_resource monitor_{};
  pintrace_wait wait_{};
};

// The names are in a file's pages, which can leave memory on a machine without swap.
void absent_pages() {
  const int file = memfd_create("names", 0);
  const std::map<std::size_t, std::string> names{
      {0, "Present"}, {kPage - 4, "Straddling"}, {64 * kPage, "Untouched"}, {128 * kPage, "PagedOut"}};
  for (const auto& [offset, name] : names) {
    if (pwrite(file, name.c_str(), name.size() + 1, static_cast<off_t>(offset)) < 0) std::abort();
  }
  auto* pages = static_cast<char*>(mmap(nullptr, 129 * kPage, PROT_READ, MAP_SHARED, file, 0));
  for (const std::size_t page : {0U, 128U}) madvise(pages + page * kPage, kPage, MADV_POPULATE_READ);
  for (const std::size_t page : {1U, 128U}) madvise(pages + page * kPage, kPage, MADV_DONTNEED);
  Carrier carrier("reader");
  for (const auto& [offset, name] : names) carrier.pin(pages + offset);
}

// Words that point to each other, to nowhere and to endless text, or are the largest numbers.
class Garbage {
 public:
  explicit Garbage(unsigned seed) : random_(seed) {}

  void stir() {
    std::ranges::generate(words_, [&] { return word(); });
  }

  template <class T>
  T* readable() {
    return reinterpret_cast<T*>(&words_.at(random_() % (words_.size() / 2)));
  }

  template <class T>
  T* any() {
    return reinterpret_cast<T*>(word());
  }

 private:
  std::uint64_t word() {
    const std::array<std::uint64_t, 6> wild{0,
                                            ~0ULL,
                                            random_(),
                                            random_() % 16,
                                            0xffffffff81000000,
                                            reinterpret_cast<std::uint64_t>(text_.data())};
    return random_() % 2 == 0 ? wild.at(random_() % wild.size())
                              : reinterpret_cast<std::uint64_t>(readable<char>());
  }

  std::mt19937_64 random_;
  std::array<std::uint64_t, 64> words_{};
  std::string text_ = std::string(4 * kPage, '\xff');
};

// corrupt SEED PINS OPEN_PINS
void corrupt() {
  const auto seed = static_cast<unsigned>(std::stoi(arguments[0]));
  const int open_pins = std::stoi(arguments[2]);
  Garbage garbage(seed);
  Carrier own("corrupt");
  handshake("ready");
  for (int left = std::stoi(arguments[1]); left > 0; --left) {
    own.begin_pin();
    garbage.stir();
    // The probe itself reads these two.
    pintrace_mount(own.record, garbage.readable<pintrace_thread>());
    own.record->pin_wait = garbage.readable<pintrace_wait>();
    own.record->pin_initializing = garbage.any<char>();
    std::ranges::fill(own.record->pin_reason, '\x1b');
    pintrace_pin_end(own.record);
  }

  std::vector<pintrace_carrier*> stuck(static_cast<std::size_t>(open_pins));
  std::latch pinned(open_pins);
  for (pintrace_carrier*& record : stuck) {
    std::thread([&] {
      Carrier carrier("stuck");
      carrier.begin_pin();
      record = carrier.record;
      pinned.count_down();
      pause();
    }).detach();
  }
  pinned.wait();
  for (pintrace_carrier* record : stuck) {
    pintrace_mount(record, garbage.any<pintrace_thread>());
    record->size = ~0U;
    record->pin_wait = garbage.any<pintrace_wait>();
    record->scheduler = garbage.any<pintrace_scheduler>();
    record->enqueued = ~0U;
  }
  pintrace_mount(own.record, nullptr);
  own.record->next = pintrace_the_root.carriers;
  const pintrace_thread_block endless{~0U, ~0U, std::array{0UL, 8UL, ~0UL}.at(seed % 3),
                                      garbage.readable<pintrace_thread>(), &endless};
  pintrace_the_root.threads = &endless;
  handshake("pinned");
  _exit(0);
}

// Pins before and after forking a child that just waits.
void fork_and_pin() {
  Carrier carrier("parent");
  handshake("ready");
  carrier.pin();
  const pid_t child = fork();
  if (child == 0) {
    pollfd hang_up{STDIN_FILENO, POLLRDHUP, 0};
    _exit(poll(&hang_up, 1, -1) == 1 ? 0 : 1);
  }
  handshake("forked");
  carrier.pin("Later");
  handshake("done");
  wait(nullptr);
}

// Pins, also in a forked child, and then becomes the command.
void pin_and_execute() {
  Carrier carrier("before exec");
  handshake("ready");
  carrier.pin();
  if (fork() == 0) {
    Carrier("forked").pin();
    _exit(0);
  }
  wait(nullptr);
  execv(arguments[0], arguments);
}

void pin_with_wrong_clocks() {
  Carrier carrier("confused");
  handshake("ready");
  for (const std::uint64_t start : {1UL, 0UL, ~0UL}) carrier.sleep_pinned(start);
}

// The record is closed, but no probe says so.
void end_pin_silently() {
  Carrier carrier("silent");
  carrier.begin_pin();
  usleep(20'000);
  ++carrier.record->pin_sequence;
  usleep(20'000);
}

// As if each record were another library's.
void pin_with_two_records() {
  Carrier first("first");
  Carrier second("second");
  for (Carrier* carrier : {&first, &second, &first, &first}) carrier->sleep_pinned();
}

// The child goes on with its parent's record.
void hang_in_child() {
  Carrier carrier("inherited");
  if (fork() == 0) {
    carrier.sleep_pinned();
    carrier.begin_pin();
    handshake("pinned");
    _exit(0);
  }
  pintrace_mount(carrier.record, nullptr);
  wait(nullptr);
}

void spin_pinned() {
  Carrier carrier("spinner");
  handshake("ready");
  carrier.begin_pin();
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) == 0;) {
  }
  pintrace_pin_end(carrier.record);
}

int checked(long result, const char* action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), action);
  return static_cast<int>(result);
}

// A tracer that attaches reads the open pin, and then stops at the next record, whose page is missing. Before
// it can tell the kernel what it read, the pin ends and the carrier restarts.
void restart_during_attach() {
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int faults = checked(syscall(SYS_userfaultfd, O_CLOEXEC), "userfaultfd");
  uffdio_api api{UFFD_API, 0, 0};
  uffdio_register range{{reinterpret_cast<std::uint64_t>(page), kPage}, UFFDIO_REGISTER_MODE_MISSING, 0};
  checked(ioctl(faults, UFFDIO_API, &api), "UFFDIO_API");
  checked(ioctl(faults, UFFDIO_REGISTER, &range), "UFFDIO_REGISTER");

  Carrier carrier("restarted");
  carrier.record->next = static_cast<pintrace_carrier*>(page);
  carrier.begin_pin();
  std::cout << "pinned" << std::endl;
  uffd_msg fault{};
  checked(read(faults, &fault, sizeof fault), "wait for the tracer");
  pintrace_pin_end(carrier.record);
  pintrace_carrier_stop(carrier.record);
  pintrace_carrier_start(nullptr);
  close(faults);  // the tracer goes on, and finds an unused record
  handshake("restarted");
}

// The perf events of the tracer that launched us, among which are its timers.
std::vector<int> copy_tracers_perf_events() {
  const int tracer = checked(syscall(SYS_pidfd_open, getppid(), 0), "pidfd_open");
  std::vector<int> events;
  for (const auto& fd : std::filesystem::directory_iterator("/proc/" + std::to_string(getppid()) + "/fd")) {
    std::error_code closed;
    if (std::filesystem::read_symlink(fd, closed) == "anon_inode:[perf_event]")
      events.push_back(
          checked(syscall(SYS_pidfd_getfd, tracer, std::stoi(fd.path().filename()), 0), "getfd"));
  }
  return events;
}

void spin_for(std::chrono::microseconds length) {
  for (const auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;) {
  }
}

long context_switches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

// stolen WORK_MS STOLEN_MS
// When a hypervisor takes a CPU, the clock goes on while no timer fires and no task is switched. Pausing the
// tracer's timers gives the same. It prints the id of a thread whose pause no context switch spoiled.
void run_with_stolen_time() {
  const std::chrono::milliseconds work(std::stoi(arguments[0])), stolen(std::stoi(arguments[1]));
  pintrace_carrier* carrier = pintrace_carrier_start(nullptr);
  const std::vector<int> events = copy_tracers_perf_events();
  const sched_param priority{1};
  checked(sched_setscheduler(0, SCHED_FIFO, &priority), "sched_setscheduler");
  pintrace_thread thread{};
  thread.size = sizeof thread;
  for (bool undisturbed = false; !undisturbed; usleep(100'000)) {
    ++thread.id;
    pintrace_mount(carrier, &thread);
    spin_for(work / 2);
    const long switches = context_switches();
    for (const int event : events) ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    spin_for(stolen);
    for (const int event : events) ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    spin_for(work / 2);
    undisturbed = context_switches() == switches;
    pintrace_mount(carrier, nullptr);
  }
  std::cout << "thread " << thread.id << std::endl;
}

// Every other one sleeps, if only for a few microseconds.
void pin_briefly(Carrier& carrier, int count) {
  prctl(PR_SET_TIMERSLACK, 1);
  for (int done = 0; done < count; ++done) {
    carrier.begin_pin();
    if (done % 2 == 0) usleep(10);
    pintrace_pin_end(carrier.record);
  }
}

// brief COUNT ENDING: that many pins for each line of the input, until one that is not empty.
void pin_briefly_and_end() {
  const std::string ending = arguments[1];
  Carrier carrier("brief");
  std::cout << "ready" << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    pin_briefly(carrier, std::stoi(arguments[0]));
    if (!line.empty()) break;
    std::cout << "summed " << carrier.record->short_pins.count << " so far" << std::endl;
  }
  if (ending == "stop") pintrace_carrier_stop(carrier.record);
  if (ending == "stop") _exit(0);
  if (ending == "kill") raise(SIGKILL);
  if (ending == "compute") spin_for(std::chrono::milliseconds(1500));
  if (ending != "hang") return;
  carrier.begin_pin();
  pause();
}

// Returns how long the pin took.
template <int kMicroseconds>
[[gnu::noinline]] std::chrono::nanoseconds pin_for(Carrier& carrier) {
  carrier.begin_pin();
  const auto start = std::chrono::steady_clock::now();
  spin_for(std::chrono::microseconds(kMicroseconds));
  const auto length = std::chrono::steady_clock::now() - start;
  pintrace_pin_end(carrier.record);
  return length;
}

// Prints the time of the pins in each place.
void pin_in_two_places() {
  Carrier carrier("uneven");
  std::chrono::nanoseconds longer{}, shorter{};
  for (int round = 0; round < 25'000; ++round) {
    longer += pin_for<60>(carrier);
    shorter += pin_for<20>(carrier);
  }
  std::cout << "clocks " << longer.count() << " " << shorter.count() << std::endl;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, std::function<void()>> programs{{"pages", absent_pages},
                                                              {"corrupt", corrupt},
                                                              {"fork", fork_and_pin},
                                                              {"exec", pin_and_execute},
                                                              {"clocks", pin_with_wrong_clocks},
                                                              {"two", pin_with_two_records},
                                                              {"child", hang_in_child},
                                                              {"spin", spin_pinned},
                                                              {"restart", restart_during_attach},
                                                              {"stolen", run_with_stolen_time},
                                                              {"brief", pin_briefly_and_end},
                                                              {"uneven", pin_in_two_places},
                                                              {"silent", end_pin_silently}};
  arguments = argv + 2;
  programs.at(argv[1])();
}
