/* The file or peer of a pin. A runtime waits for it through a poller of its own, and may close it as soon as
 * the pin is over. */
#pragma once

#include "bpf/copying/windows.h"
#include "bpf/core/kernel_side.h"

enum { DESCRIPTOR_REGION_SIZE = sizeof(struct capture_region) + sizeof(struct awaited_object) };

/* Returns whether the task has that descriptor. */
__noinline int copy_descriptor(__u32 index, __u64 task_address, __s32 fd) {
  struct slot* slot = slot_at(index);
  if (!slot || !file_of((struct task_struct*)task_address, fd)) return false;
  struct capture_region* region = next_region(slot, address_of_descriptor(fd), sizeof(struct awaited_object));
  if (!region) return false;
  const __u32 place = slot->header.body_size + sizeof *region;
  keep_region(slot, region, sizeof(struct awaited_object));
  describe_object(index, place, task_address, fd, 0);
  return true;
}

enum { SEARCHED_SIZE = 1280, NUMBERS_AT_A_TIME = 8 };

struct descriptor_search {
  __u64 files; /* the address of the task's array of them */
  __u64 tried; /* a bit for each of the lowest numbers */
  __u32 index, first, count, limit;
};

/* Only sockets and pipes are polled. Returns whether there is room for more. */
__noinline int copy_if_polled(struct descriptor_search* search, __u32 fd) {
  enum { MOST_DESCRIPTORS = 12 };
  struct file* file = NULL;
  if (!search || search->count >= MOST_DESCRIPTORS) return false;
  const __u64 bit = fd < 64 ? 1ULL << fd : 0;
  if (search->tried & bit) return true;
  search->tried |= bit;
  bpf_probe_read_kernel(&file, sizeof(void*), (void*)(search->files + fd * sizeof(void*)));
  const __u32 type = file ? type_of_file(file) : 0;
  if (type != FILE_IS_SOCKET && type != FILE_IS_PIPE) return true;
  for (__u32 seen = 0; seen < MOST_DESCRIPTORS && seen < search->count; seen++) {
    if (copied_word(search->index, search->first, seen * DESCRIPTOR_REGION_SIZE) == address_of_descriptor(fd))
      return true;
  }
  search->count += copy_descriptor(search->index, address_of(bpf_get_current_task_btf()), fd);
  return true;
}

static long try_descriptors(__u32 turn, struct descriptor_search* search) {
  const struct window* frames = window_for(WINDOW_ON_TOP_FRAMES);
  __u64 first = (__u64)turn * NUMBERS_AT_A_TIME;
  barrier_var(first);
  if (!frames || first >= SEARCHED_SIZE / sizeof(__u32)) return 1;
  for (int at = 0; at < NUMBERS_AT_A_TIME; at++) {
    const __u32 fd = ((const __u32*)frames->words)[first + at];
    /* The standard streams are not polled, and such numbers are everywhere. */
    if (fd > 2 && fd < search->limit && !copy_if_polled(search, fd)) return 1;
  }
  return 0;
}
REPEATABLE(try_descriptors)

/* For the current task. Only the decoder can tell which number in its frames is the descriptor, so it gets
 * all that may be. */
__noinline int copy_descriptors_in_frames(__u32 index, __u64 start) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  struct descriptor_search search = {.files = (__u64)BPF_CORE_READ(table, fd),
                                     .index = index,
                                     .first = copied_size(index),
                                     .limit = BPF_CORE_READ(table, max_fds)};
  if (open_window(WINDOW_ON_TOP_FRAMES, start, SEARCHED_SIZE))
    repeat(SEARCHED_SIZE / sizeof(__u32) / NUMBERS_AT_A_TIME, try_descriptors, &search);
  return 0;
}

/* For the current task, which is going to sleep in an announced pin. */
__noinline int note_pin_descriptor(struct carrier* carrier) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!carrier || !may_wait_on_descriptor(task)) return 0;
  const struct system_call call = system_call_of(task);
  carrier->pin_fd = descriptor_of(&call, MOST_POLLED_IN_PIN);
  carrier->pin_file = (__u64)file_of(task, carrier->pin_fd);
  return 0;
}

/* For the current task. The number may be another file's by now. */
__noinline int copy_pin_descriptor(__u32 index, const struct carrier* carrier) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct slot* slot = slot_at(index);
  if (!slot || !carrier || !carrier->pin_file || carrier->pin_file != (__u64)file_of(task, carrier->pin_fd))
    return 0;
  slot->header.awaited_fd = carrier->pin_fd;
  slot->header.flags |= CAPTURE_HAS_FD;
  return copy_descriptor(index, address_of(task), carrier->pin_fd);
}
