/* Reads and copies the frames of a Python thread. For BPF and for userspace. Frames are gone a moment later,
 * and a script may be too, so a copy has their names and lines as well. */
#pragma once

#include "bpf/abi/python.h"
#include "bpf/copying/copy.h"

/* `state` is a PyThreadState. */
COPY_INLINE uint64_t python_frame_of(copy_target to, const struct python_layout* layout, uint64_t state) {
  const uint64_t word = read_word(to, state + layout->frame);
  return layout->frame_in_record && word ? copy_word(to, word + layout->frame_in_record - 1) : word;
}

/* From 3.14 on, the low bits of a frame's references are flags. */
COPY_INLINE uint64_t python_untagged(uint64_t reference) { return reference & ~UINT64_C(3); }

COPY_INLINE uint64_t python_code_of(copy_target to, const struct python_layout* layout, uint64_t frame) {
  return python_untagged(read_word(to, frame + layout->frame_code));
}

/* Any loop sets a hook for asynchronous generators for as long as it runs. */
COPY_INLINE bool runs_python_loop(copy_target to, const struct python_layout* layout, uint64_t state) {
  return state && read_word(to, state + layout->loop_hook);
}

/* The first eight letters of a function's name, as one word. */
COPY_INLINE uint64_t python_name_start(copy_target to, const struct python_layout* layout, uint64_t code) {
  return read_word(to, read_word(to, code + PY_CODE_NAME) + layout->ascii_data);
}
#define PY_NAME_OF_ROUND UINT64_C(0x636e6f5f6e75725f) /* "_run_onc", of BaseEventLoop._run_once */
#define PY_NAME_OF_SELECT UINT64_C(0x007463656c6573)  /* "select", and its end */

/* Whether the innermost frame is that in which asyncio's own loop waits for events. */
COPY_INLINE bool is_python_select(copy_target to, const struct python_layout* layout, uint64_t frame) {
  if (!frame || python_name_start(to, layout, python_code_of(to, layout, frame)) << 8 != PY_NAME_OF_SELECT
                                                                                             << 8)
    return false;
  const uint64_t caller = read_word(to, frame + layout->frame_previous);
  return caller && python_name_start(to, layout, python_code_of(to, layout, caller)) == PY_NAME_OF_ROUND;
}

/* Loops run each callback in a context. A thread's own context is not entered. */
COPY_INLINE bool is_in_python_context(copy_target to, const struct python_layout* layout, uint64_t state) {
  const uint64_t context = read_word(to, state + layout->context);
  return context && (uint32_t)read_word(to, context + PY_CONTEXT_IS_ENTERED);
}

/* A string, or a number where that stands for one. */
COPY_FUNCTION int copy_python_text(copy_target to, const struct python_layout* layout, uint64_t text) {
  enum { IS_ASCII = 64, SIZE_OF_NUMBER = 32 };
  if (!layout || !text) return 0;
  if (read_word(to, text + PY_TYPE) == layout->int_type) return copy_region(to, text, SIZE_OF_NUMBER) != 0;
  const uint64_t state = read_word(to, text + PY_STRING_STATE);
  const uint64_t size = read_word(to, text + PY_SIZE) * (state >> 2 & 7);
  const uint64_t head = state & IS_ASCII ? layout->ascii_data : layout->wide_data;
  return copy_region(to, text, head + (size < PY_MOST_TEXT_BYTES ? size : (uint64_t)PY_MOST_TEXT_BYTES)) != 0;
}

struct python_walk {
  const struct python_layout* layout;
  uint64_t frame, last_code, last_file;
  copy_target to;
};

COPY_STEP long copy_next_python_frame(uint32_t turn __attribute__((unused)), struct python_walk* walk) {
  const struct python_layout* layout = walk->layout;
  const uint32_t frame = copy_region(walk->to, walk->frame, PY_FRAME_HEAD_SIZE);
  const uint64_t address = python_untagged(copied_word(walk->to, frame, layout->frame_code));
  walk->frame = copied_word(walk->to, frame, layout->frame_previous);
  const uint32_t code = address != walk->last_code ? copy_region(walk->to, address, PY_CODE_HEAD_SIZE) : 0;
  walk->last_code = address;
  if (!code) return !walk->frame;
  copy_python_text(walk->to, layout, copied_word(walk->to, code, PY_CODE_QUALIFIED_NAME));
  const uint64_t file = copied_word(walk->to, code, PY_CODE_FILE);
  if (file != walk->last_file) copy_python_text(walk->to, layout, file);
  walk->last_file = file;
  const uint64_t lines = copied_word(walk->to, code, PY_CODE_LINES);
  const uint64_t size = PY_BYTES_DATA + read_word(walk->to, lines + PY_SIZE);
  copy_region(walk->to, lines, size < LARGEST_REGION ? size : (uint64_t)LARGEST_REGION);
  return !walk->frame;
}
REPEATABLE(copy_next_python_frame)

COPY_FUNCTION int copy_python_stack(copy_target to, const struct python_layout* layout, uint64_t state) {
  if (!layout) return 0;
  copy_region(to, state, PY_STATE_HEAD_SIZE);
  struct python_walk walk = {layout, python_frame_of(to, layout, state), 0, 0, to};
  repeat(PY_MOST_FRAMES, copy_next_python_frame, &walk);
  return 0;
}

/* No header describes a task. Its name follows its coroutine. */
COPY_FUNCTION int copy_python_task(copy_target to, const struct python_layout* layout, uint64_t task) {
  enum { FIRST_PLACE = 112 };
  const uint32_t copy = layout ? copy_region(to, task, PY_TASK_SIZE + sizeof task) : 0;
  for (uint32_t at = FIRST_PLACE; copy && at < PY_TASK_SIZE; at += sizeof task) {
    const uint64_t member = copied_word(to, copy, at);
    if (member >= LARGEST_REGION && copy_word(to, member + PY_TYPE) == layout->coroutine_type)
      return copy_python_text(to, layout, copied_word(to, copy, at + sizeof task));
  }
  return 0;
}

struct python_task_search {
  const struct python_layout* layout;
  uint64_t entries;
  copy_target to;
};

/* An entry has a hash, a key and a value. */
COPY_STEP long copy_next_running_task(uint32_t turn, struct python_task_search* search) {
  const uint64_t task = copy_word(search->to, search->entries + (3 * (uint64_t)turn + 2) * sizeof task);
  if (task) copy_python_task(search->to, search->layout, task);
  return 0;
}
REPEATABLE(copy_next_running_task)

/* Up to 3.13, only the decoder can tell which of the tasks that run is this thread's. */
COPY_FUNCTION int copy_running_tasks(copy_target to, const struct python_layout* layout, uint64_t state) {
  if (!layout) return 0;
  if (layout->running_task) return copy_python_task(to, layout, copy_word(to, state + layout->running_task));
  const uint64_t keys = layout->running_tasks ? copy_word(to, layout->running_tasks + PY_DICT_KEYS) : 0;
  const uint32_t head = copy_region(to, keys, PY_KEYS_INDEX);
  if (!head) return 0;
  const uint64_t index_bits = copied_word(to, head, PY_KEYS_INDEX_BITS & ~7U) >> 8 & 31;
  const uint64_t count = copied_word(to, head, PY_KEYS_COUNT);
  struct python_task_search search = {layout, keys + PY_KEYS_INDEX + (UINT64_C(1) << index_bits), to};
  repeat(count < PY_MOST_RUNNING_TASKS ? (uint32_t)count : (uint32_t)PY_MOST_RUNNING_TASKS,
         copy_next_running_task, &search);
  return 0;
}

/* The header's `subject` is a PyThreadState. In a wait for the GIL, its `thread` becomes that of the owner,
 * whose frames are the ones that matter. */
COPY_INLINE void copy_python_event(copy_target to, const struct python_layout* layout,
                                   struct capture_header* header) {
  copy_word(to, layout->is_collecting);
  const uint64_t gil_owner = copy_word(to, layout->gil + PY_GIL_OWNER);
  if (header->operation == OPERATION_GLOBAL_LOCK) {
    copy_region(to, header->subject, PY_STATE_HEAD_SIZE);
    header->thread = gil_owner;
  } else {
    copy_running_tasks(to, layout, header->subject);
  }
  copy_python_stack(to, layout, header->thread ? header->thread : header->subject);
}
