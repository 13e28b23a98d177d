#include "system/kernel/bpf_kernel.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "system/arch/system_calls.hpp"
#include "system/kernel/iterators.hpp"
#include "system/kernel/load_log.hpp"
#include "system/process/perf_events.hpp"
#include "system/process/privileges.hpp"
#include "system/process/proc.hpp"

// The skeleton is C, and only g++ knows this type in C++.
#ifndef _Bool
#define _Bool bool
#endif
#include "tracer.skel.h"
#include "tracer_without_layouts.skel.h"
#include "tracer_without_loop_helper.skel.h"

namespace pintrace {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;
constexpr std::uint32_t kMostOpenWaits = 256 * 1024;
constexpr std::uint32_t kMostProbesOfFew = 512;  // in four processes, with up to 18 libraries each

// Runs before anything else is asked of the kernel, so that the first error names the real cause.
KernelSettings prepared(KernelSettings settings) {
  listen_to_libbpf(settings.verbose);
  require_privileges(settings.all_processes);
  if (settings.ring_size == 0) {
    const auto cpus = static_cast<std::size_t>(libbpf_num_possible_cpus());
    settings.ring_size = std::clamp(std::bit_floor(16 * kMebibyte / cpus), kMebibyte, 4 * kMebibyte);
  }
  settings.ring_size = std::max(settings.ring_size, system_page_size());
  return settings;
}

KernelFeatures features_to_use(const KernelTypes& types, const KernelSettings& settings) {
  require_features(types);
  KernelFeatures features = settings.fewest_features ? KernelFeatures() : KernelFeatures::of(types);
  features.has_hook_after_switch &= !settings.copy_early;
  return features;
}

// Twenty ticks to the busy threshold keep the error of a run's length near 5%.
__u64 tick_ns(Nanos busy_threshold) {
  using namespace std::chrono_literals;
  return static_cast<__u64>(std::clamp<Nanos>(busy_threshold / 20, 250us, 10ms).count());
}

// libbpf would fill it with its megabytes of zeros, which takes a tenth of our start. `view` is the
// skeleton's stand-in, which libbpf unmaps at the end. From 1.5, it replaces that only for its own maps.
void make_zeroed(bpf_map* variables, void* view) {
  bpf_map_create_opts options{};
  options.sz = sizeof options;
  options.map_flags = BPF_F_MMAPABLE;
  const Fd map = Fd::checked(bpf_map_create(BPF_MAP_TYPE_ARRAY, "pintrace_bss", sizeof(__u32),
                                            bpf_map__value_size(variables), 1, &options),
                             "create a BPF map");
  if (bpf_map__reuse_fd(variables, map.get()) != 0) throw system_error("create a BPF map");
  if (mmap(view, bpf_map__value_size(variables), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, map.get(),
           0) == MAP_FAILED)
    throw system_error("map the BPF variables");
}

Capture capture_of(const wait_key& key, const open_wait& wait, Nanos end) {
  Capture capture;
  capture_header& header = capture.header;
  header.start_ns = wait.start_ns;
  header.end_ns = std::max(wait.start_ns, static_cast<std::uint64_t>(end.count()));
  header.subject = key.wait;
  header.thread = wait.thread;
  header.thread_id = wait.thread_id;
  header.arguments[0] = wait.monitor;
  header.pid = static_cast<Pid>(key.pid);
  header.tid = wait.tid;
  header.runtime = RUNTIME_WITH_PROBES;
  header.kind = static_cast<std::uint8_t>(wait.kind);
  header.flags = CAPTURE_ONGOING | CAPTURE_LAST | CAPTURE_NO_REGISTERS;
  return capture;
}

}  // namespace

void BpfKernel::Destroy::operator()(tracer_bpf* programs) const { tracer_bpf__destroy(programs); }

BpfKernel::BpfKernel(const KernelSettings& settings)
    : settings_(prepared(settings)),
      types_(std::in_place),
      features_(features_to_use(*types_, settings_)),
      cpus_(libbpf_num_possible_cpus()),
      rings_(cpus_, settings_.ring_size) {
  load();
  rings_.install(bpf_map__fd(programs_->maps.rings));
  const auto& programs = programs_->progs;
  for (const char* hook : {"sched_process_exit", "signal_deliver"})
    hooks_.add(bpf_program__attach_raw_tracepoint(programs.on_end, hook), fmt::format("attach to {}", hook));
  for (bpf_program* hook : {programs.follow_child, programs.on_exec, programs.on_page_fault,
                            programs.on_waking, programs.on_resumed, programs.on_switch}) {
    if (bpf_program__autoload(hook)) {
      hooks_.add(bpf_program__attach(hook), fmt::format("attach to {}", bpf_program__section_name(hook)));
    }
  }
  scan_ = hooks_.add(bpf_program__attach_iter(programs.scan_tasks, nullptr), "attach the task iterator");
  if (bpf_program__autoload(programs.on_tick)) start_ticks();
  watcher_.emplace();
}

// They time the runs, and find the pins that never leave their CPU.
void BpfKernel::start_ticks() {
  perf_event_attr attributes{};
  attributes.sample_period = tick_ns(settings_.busy_threshold);
  attributes.exclude_idle = 1;
  for (const Fd& timer :
       open_on_each_cpu(PERF_COUNT_SW_CPU_CLOCK, attributes, "start a timer with perf_event_open")) {
    hooks_.add(
        bpf_program__attach_perf_event(programs_->progs.on_tick, fcntl(timer.get(), F_DUPFD_CLOEXEC, 0)),
        "attach to a timer");
  }
}

BpfKernel::~BpfKernel() = default;

// The objects differ in their code alone, so one skeleton serves all.
void BpfKernel::open(const bpf_object_open_opts& options) {
  static_assert(sizeof(*tracer_bpf::rodata) == sizeof(*tracer_without_layouts_bpf::rodata) &&
                sizeof(*tracer_bpf::bss) == sizeof(*tracer_without_layouts_bpf::bss));
  programs_.reset(static_cast<tracer_bpf*>(calloc(1, sizeof(tracer_bpf))));
  if (!programs_ || tracer_bpf__create_skeleton(programs_.get()) != 0)
    throw system_error("open the BPF programs", ENOMEM);
  bpf_object_skeleton* skeleton = programs_->skeleton;
  if (!features_.has_loop_helper) {
    skeleton->data = tracer_without_loop_helper_bpf__elf_bytes(&skeleton->data_sz);
  } else if (settings_.layouts == 0) {
    skeleton->data = tracer_without_layouts_bpf__elf_bytes(&skeleton->data_sz);
  }
  if (bpf_object__open_skeleton(skeleton, &options) != 0) throw system_error("open the BPF programs");
}

void BpfKernel::load() {
  const Fd excerpt = Fd::checked(memfd_create("kernel-types", MFD_CLOEXEC), "copy the kernel's types");
  const std::string path = excerpt.path();
  bpf_object_open_opts options{};
  options.sz = sizeof options;
  options.btf_custom_path = path.c_str();
  open(options);
  auto& constants = *programs_->rodata;
  constants.threshold_ns = static_cast<__u64>(settings_.threshold.count());
  constants.pin_threshold_ns = static_cast<__u64>(settings_.threshold_of(KIND_PINNED).count());
  constants.trace_all = settings_.all_processes;
  constants.tracer_pid_namespace = own_pid_namespace();
  constants.busy_threshold_ns = static_cast<__u64>(settings_.busy_threshold.count());
  constants.tick_ns = tick_ns(settings_.busy_threshold);
  constants.runtimes_with_layout = settings_.layouts;
  constants.wanted_kinds = settings_.kinds;
  constants.traced_cgroup = settings_.cgroup;
  constants.with_probes = settings_.probes && settings_.wants(KIND_PINNED);
  constants.leaves_short_pins = constants.with_probes != 0 && settings_.leaves_short_pins();
  constants.copy_on_waking = features_.has_hook_after_switch;
  constants.switch_has_state = features_.switch_has_state;
  constants.can_find_mappings = features_.can_find_mappings;
  constants.lists_one_process = features_.can_scan_one_process;
  types_.value().write_excerpt(bpf_object__btf(programs_->obj), excerpt);
  types_.reset();
  // A carrier whose wait is copied as it begins keeps a slot for as long as it sleeps.
  const __u32 fewest_slots = settings_.layouts != 0 || constants.copy_on_waking == 0 ? 64 : 16;
  constants.slot_count = std::clamp<__u32>(4 * static_cast<__u32>(cpus_), fewest_slots, MOST_CAPTURE_SLOTS);
  constants.ring_wakeup_bytes = settings_.ring_size / 8;

  const bool waits = settings_.wants_monitor_events();
  const auto& maps = programs_->maps;
  bpf_map__set_max_entries(maps.slots, constants.slot_count);
  bpf_map__set_max_entries(maps.rings, static_cast<__u32>(cpus_));
  bpf_map__set_max_entries(maps.open_waits, waits ? kMostOpenWaits : 1);
  if (settings_.probes_per_process) bpf_map__set_max_entries(maps.__bpf_usdt_specs, kMostProbesOfFew);
  bpf_program__set_autoload(programs_->progs.follow_child, settings_.follow_children);
  bpf_program__set_autoload(programs_->progs.on_page_fault, features_.has_hook_in_faults);
  bpf_program__set_autoload(programs_->progs.on_resumed, constants.copy_on_waking != 0);
  bpf_program__set_autoload(programs_->progs.on_tick, settings_.wants(KIND_BUSY) ||
                                                          settings_.wants(KIND_LONG_TURN) ||
                                                          constants.with_probes != 0);
  bpf_program__set_autoload(programs_->progs.on_pin_end, constants.with_probes != 0);
  bpf_program__set_autoload(programs_->progs.on_wait_start, waits);
  bpf_program__set_autoload(programs_->progs.on_wait_end, waits);

  make_zeroed(maps.bss, programs_->bss);

  bpf_object_skeleton& skeleton = *programs_->skeleton;
  loaded_.emplace(skeleton, [&] { return bpf_object__open_mem(skeleton.data, skeleton.data_sz, &options); });
  malloc_trim(0);  // the kernel's types are gone
}

void BpfKernel::follow(const Fd& process) {
  const int key = process.get();
  const __u32 mark = 1;
  if (bpf_map_update_elem(bpf_map__fd(programs_->maps.followed), &key, &mark, BPF_ANY) != 0 &&
      !has_exited(process)) {
    throw system_error("mark the process for tracing");
  }
}

bool BpfKernel::is_followed(const Fd& process) const {
  const int key = process.get();
  __u32 mark = 0;
  return bpf_map_lookup_elem(bpf_map__fd(programs_->maps.followed), &key, &mark) == 0;
}

void BpfKernel::attach_probe(const Probe& probe, const MappedFile& file, std::optional<Pid> pid,
                             Links& links) {
  require_user_probes();
  const auto& all = programs_->progs;
  const std::array by_meaning{all.on_carrier_start, all.on_pin_end, all.on_wait_start, all.on_wait_end,
                              all.on_class_unload};
  bpf_usdt_opts options{};
  options.sz = sizeof options;
  options.usdt_cookie = probe.kind;
  const std::string action = fmt::format("attach to the probe {} in {}", probe.name, file.path);
  links.add(bpf_program__attach_usdt(by_meaning.at(static_cast<std::size_t>(probe.meaning)),
                                     pid ? static_cast<pid_t>(*pid) : -1, file.fd.path().c_str(),
                                     probe.provider, probe.name, &options),
            action);
}

void BpfKernel::store_layout(const Fd& process, const process_layout& layout) {
  if ((settings_.layouts >> layout.runtime & 1U) == 0)
    throw Error("it had another runtime when tracing began; start pintrace again");
  const int key = process.get();
  if (bpf_map_update_elem(bpf_map__fd(programs_->maps.layouts), &key, &layout, BPF_ANY) != 0)
    throw system_error("tell the kernel of the process");
  scan(SCAN_REGISTER);
}

void BpfKernel::drop_layout(const Fd& process) noexcept {
  const int key = process.get();
  bpf_map_delete_elem(bpf_map__fd(programs_->maps.layouts), &key);
}

void BpfKernel::register_carriers(Pid pid, std::span<const CarrierSeed> carriers) {
  const int map = bpf_map__fd(programs_->maps.seeds);
  while (!carriers.empty()) {
    const auto some =
        carriers.first(std::min<std::size_t>(carriers.size(), bpf_map__max_entries(programs_->maps.seeds)));
    carriers = carriers.subspan(some.size());
    int error = 0;
    for (const CarrierSeed& carrier : some) {
      const seed_key key{pid, carrier.own_tid};
      if (bpf_map_update_elem(map, &key, &carrier.state, BPF_ANY) != 0) error = errno;
    }
    scan(SCAN_REGISTER);
    for (const CarrierSeed& carrier : some) {
      const seed_key key{pid, carrier.own_tid};
      bpf_map_delete_elem(map, &key);
    }
    if (error != 0) throw system_error("register a carrier", error);
  }
}

std::vector<Address> BpfKernel::thread_pointers_of(Pid pid) {
  programs_->bss->described_tid = pid;
  programs_->data->scan_mode = SCAN_POINTERS;
  return run_iterator_for<Address>(bpf_link__fd(scan_));
}

std::vector<Capture> BpfKernel::scan(scan_mode mode) {
  programs_->data->scan_mode = mode;
  const std::vector<std::byte> bytes = run_iterator(bpf_link__fd(scan_));
  std::vector<Capture> captures;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(capture_header) + captures.back().header.body_size)
    captures.push_back(Capture::unpack(std::span(bytes).subspan(at)));
  return captures;
}

// A scan cannot read another task's memory, which is where poll has its descriptor. Returns whether the
// kernel did not know it yet.
bool BpfKernel::find_polled_descriptor(const Capture& capture) {
  const capture_header& header = capture.header;
  const bool polls = is_poll(header.system_call);
  if (header.kind != KIND_BLOCKED || !capture.has(CAPTURE_LOWER_BOUND) || !polls || header.arguments[1] != 1)
    return false;
  const std::int32_t fd = LiveMemory(header.pid).read<std::int32_t>(header.arguments[0]).value_or(-1);
  std::int32_t unknown = -1;
  return fd >= 0 && std::atomic_ref(programs_->bss->board[header.board_place].awaited_fd)
                        .compare_exchange_strong(unknown, fd);
}

std::vector<Capture> BpfKernel::open_events() {
  std::vector<Capture> open = scan(SCAN_LIST);
  const auto found =
      std::ranges::count_if(open, [&](const Capture& capture) { return find_polled_descriptor(capture); });
  return found > 0 ? scan(SCAN_LIST) : open;
}

Read<awaited_object> BpfKernel::describe_descriptor(Pid tid, int fd) {
  programs_->bss->described_tid = tid;
  programs_->bss->described_fd = fd;
  const std::vector<Capture> found = scan(SCAN_DESCRIBE);
  if (found.empty()) return Failed();
  return found.front().memory.read<awaited_object>(address_of_descriptor(static_cast<std::uint32_t>(fd)));
}

ProcessTables BpfKernel::tables_of(Pid pid) {
  bpf_iter_link_info target{};
  target.task.pid = pid;
  bpf_link_create_opts options{};
  options.sz = sizeof options;
  if (features_.can_scan_one_process) {
    options.iter_info = &target;
    options.iter_info_len = sizeof target;
  }
  const auto link = [&](const bpf_program* program) {
    return Fd(bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options));
  };
  return {pid, link(programs_->progs.list_threads), link(programs_->progs.list_files)};
}

std::span<const board_entry> BpfKernel::board() const {
  return std::span(programs_->bss->board)
      .subspan(1, __atomic_load_n(&programs_->bss->board_last, __ATOMIC_ACQUIRE));
}

std::string BpfKernel::function_at(Address address) {
  bpf_test_run_opts run{};
  run.sz = sizeof run;
  run.ctx_in = &address;
  run.ctx_size_in = sizeof address;
  if (bpf_prog_test_run_opts(bpf_program__fd(programs_->progs.name_kernel_address), &run) != 0)
    throw system_error("name a function of the kernel");
  return std::data(programs_->bss->kernel_name);
}

std::vector<int> BpfKernel::fds() const {
  std::vector<int> fds = rings_.fds();
  std::ranges::copy(watcher_->fds(), std::back_inserter(fds));
  return fds;
}

News BpfKernel::drain() {
  Nanos horizon = monotonic_now();
  const auto wait_for = [&](const auto& since_ns) {
    const Nanos since(__atomic_load_n(&since_ns, __ATOMIC_SEQ_CST));
    if (since != Nanos::zero()) horizon = std::min(horizon, since);
  };
  // In this order, since a run's end goes from the board to a slot.
  for (const board_entry& entry : board()) wait_for(entry.undecided_since_ns);
  for (const auto& claim : std::span(programs_->bss->slot_claims).first(programs_->rodata->slot_count))
    wait_for(claim.since_ns);
  News news;
  if (rings_.drain([&](Capture capture) { news.captures.push_back(std::move(capture)); }))
    horizon_ = std::max(horizon_, horizon);
  watcher_->drain([&](ProcessChange change) { news.changes.push_back(std::move(change)); });
  news.horizon = horizon_;
  return news;
}

std::vector<Capture> BpfKernel::take_open_waits(const std::function<bool(Pid)>& of, Nanos until) {
  const int map = bpf_map__fd(programs_->maps.open_waits);
  std::vector<Capture> taken;
  // In batches, because a walk from key to key starts over whenever its key is deleted.
  constexpr __u32 kBatch = 4096;
  std::vector<wait_key> keys(kBatch);
  std::vector<open_wait> waits(kBatch);
  __u32 position = 0;
  for (bool first = true, more = true; more; first = false) {
    __u32 count = kBatch;
    more = bpf_map_lookup_batch(map, first ? nullptr : &position, &position, keys.data(), waits.data(),
                                &count, nullptr) == 0;
    if (!more && errno != ENOENT) throw system_error("list the open monitor waits");
    for (std::size_t index = 0; index < count; ++index) {
      const wait_key& key = keys[index];
      open_wait wait{};
      if (of(static_cast<Pid>(key.pid)) && Nanos(waits[index].start_ns) <= until &&
          bpf_map_lookup_and_delete_elem(map, &key, &wait) == 0)
        taken.push_back(capture_of(key, wait, until));
    }
  }
  return taken;
}

void BpfKernel::stop_new_events() { programs_->bss->draining = true; }

KernelCounts BpfKernel::counts() const {
  std::vector<counters> per_cpu(static_cast<std::size_t>(cpus_));
  const __u32 only = 0;
  if (bpf_map_lookup_elem(bpf_map__fd(programs_->maps.counters), &only, per_cpu.data()) != 0) {
    throw system_error("read the BPF counters");
  }
  KernelCounts total;
  std::uint64_t bits = 0;
  for (const counters& cpu : per_cpu) {
    total.lost += cpu.lost;
    total.saw_scheduler |= cpu.saw_scheduler != 0;
    total.classes_unloaded += cpu.classes_unloaded;
    total.below_threshold += cpu.below_threshold;
    total.below_threshold_time += Nanos(cpu.below_threshold_ns);
    bits |= cpu.short_duration_bits;
  }
  const auto bound =
      std::min(std::bit_ceil(bits + 1), static_cast<std::uint64_t>(settings_.threshold.count()));
  if (total.below_threshold != 0) total.below_threshold_bound = Nanos(bound);
  return total;
}

}  // namespace pintrace
