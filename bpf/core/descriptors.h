/* The file or peer of a pin. A runtime waits for it through a poller of its own, and may close it as soon as
 * the pin is over. */
#pragma once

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

struct descriptor_search {
  __u64 start, task, pair;
  __u32 index, first, count, limit;
};

static long try_descriptor(__u32 turn, struct descriptor_search* search) {
  enum { MOST_DESCRIPTORS = 12 };
  if (turn % 2 == 0) search->pair = read_word(NO_SLOT, search->start + turn * sizeof(__u32));
  const __u32 fd = search->pair >> turn % 2 * 32;
  /* The standard streams are not polled, and such numbers are everywhere. */
  if (fd <= 2 || fd >= search->limit) return 0;
  for (__u32 seen = 0; seen < MOST_DESCRIPTORS && seen < search->count; seen++) {
    if (copied_word(search->index, search->first, seen * DESCRIPTOR_REGION_SIZE) == address_of_descriptor(fd))
      return 0;
  }
  search->count += copy_descriptor(search->index, search->task, fd);
  return search->count >= MOST_DESCRIPTORS;
}
REPEATABLE(try_descriptor)

/* For the current task. Only the decoder can tell which number in its frames is the descriptor, so it gets
 * all that may be. */
__noinline int copy_descriptors_in_frames(__u32 index, __u64 start) {
  enum { SEARCHED_SIZE = 1280 };
  struct task_struct* task = bpf_get_current_task_btf();
  struct descriptor_search search = {.start = start,
                                     .task = address_of(task),
                                     .index = index,
                                     .first = copied_size(index),
                                     .limit = BPF_CORE_READ(task, files, fdt, max_fds)};
  repeat(SEARCHED_SIZE / sizeof(__u32), try_descriptor, &search);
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
