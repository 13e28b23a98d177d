/* What the code that copies a runtime's memory is written over. That code is compiled twice: for BPF, where
 * it reads the current task and fills a slot, and for userspace, where it reads a live process.
 *
 * A read that fails gives 0 and leaves no copy, so the decoder, which reads the copy, sees the failure. */
#pragma once

#include "bpf/abi/records.h"
#include "bpf/abi/thread_key.h"

#ifdef __bpf__
#include "bpf/copying/slots.h"
#include "bpf/copying/windows.h"

#define COPY_FUNCTION __noinline
#define COPY_INLINE static __always_inline
#define COPY_STEP static
/* The verifier walks every turn of a plain loop. */
enum { MOST_PLAIN_TURNS = 32 };

/* The caller has opened the window on that thread. */
#define read_thread_word(to, thread, offset) word_of_thread(thread, offset)
#else
namespace pintrace {
class Copier;
}
using copy_target = pintrace::Copier*;

/* bpf/copying/slots.h says what these do. */
uint64_t read_word(copy_target to, uint64_t address);
uint64_t copy_word(copy_target to, uint64_t address);
uint32_t copy_region(copy_target to, uint64_t address, uint64_t size);
int copy_text(copy_target to, uint64_t address);
uint64_t copied_word(copy_target to, uint32_t place, uint32_t offset);
uint32_t copied_size(copy_target to);

template <class State>
void repeat(uint32_t most, long (*step)(uint32_t, State*), State* state) {
  for (uint32_t turn = 0; turn < most && step(turn, state) == 0;) ++turn;
}

#define COPY_FUNCTION inline
#define COPY_INLINE inline
#define COPY_STEP inline
#define REPEATABLE(step)
#define copy_guessed_region copy_region
#define read_thread_word(to, thread, offset) read_word(to, (thread) + (offset))
enum { MOST_PLAIN_TURNS = 4096 };
#endif

COPY_INLINE uint64_t value_of_key(copy_target to, const struct thread_key* key, uint64_t thread_pointer) {
  return read_word(to, read_word(to, thread_pointer + (uint64_t)(int64_t)key->values) + key->place);
}

struct range_copy {
  uint64_t next, end;
  copy_target to;
  uint32_t holes_left;
};

COPY_STEP long copy_next_page(uint32_t turn __attribute__((unused)), struct range_copy* copy) {
  const uint64_t start = copy->next;
  const uint64_t page_end = (start | (LARGEST_REGION - 1)) + 1;
  copy->next = page_end < copy->end ? page_end : copy->end;
  if (!copy_region(copy->to, start, copy->next - start) && copy->holes_left-- == 0) return 1;
  return copy->next == copy->end;
}
REPEATABLE(copy_next_page)

/* Page by page: the untouched middle of a large frame cannot be read, and must not cost us the rest.
 * With an unknown `end`, it copies until the mapping seems to be over. */
COPY_FUNCTION int copy_range(copy_target to, uint64_t start, uint64_t end) {
  enum { MOST_PAGES = 512, GUESSED_SIZE = 64 * 1024, LARGEST_STACK = 1024 * 1024 * 1024 };
  struct range_copy copy = {start, end, to, MOST_PAGES};
  if (end <= start || end - start > LARGEST_STACK) {
    copy.end = start + GUESSED_SIZE;
    copy.holes_left = 1;
  }
  repeat(MOST_PAGES, copy_next_page, &copy);
  return 0;
}
