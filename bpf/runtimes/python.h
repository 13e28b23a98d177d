/* What the current thread of an unmodified CPython is doing, if it runs one of asyncio's loops. */
#pragma once

#include "bpf/runtimes/answers.h"
#include "bpf/runtimes/python_copy.h"

/* Returns its PyThreadState, or 0 if it runs no loop. */
static __always_inline __u64 current_python_loop(const struct python_layout* layout) {
  const __u64 state = value_of_key(NO_SLOT, &layout->thread_key, thread_pointer(bpf_get_current_task_btf()));
  return runs_python_loop(NO_SLOT, layout, state) &&
                 read_word(NO_SLOT, state + PY_STATE_INTERPRETER) == layout->interpreter
             ? state
             : 0;
}

static __always_inline bool is_called_by_libuv(const struct python_layout* layout, __u64 sp) {
  enum { LIBC_FRAME_WORDS = 24 };
  const struct window* frame = open_window(WINDOW_ON_TOP_FRAMES, sp, LIBC_FRAME_WORDS * sizeof(__u64));
  for (__u64 at = 0; frame && at < LIBC_FRAME_WORDS; at++) {
    const __u64 word = code_address_in(frame->words[at]);
    if (layout->libuv_start <= word && word < layout->libuv_end) return true;
  }
  return false;
}

/* Whether the loop waits for events, or has just got some. uvloop does that with no frame of its own, and its
 * whole thread may be in a context. */
__noinline int is_python_loop_idle(const struct python_layout* layout, __u64 state) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!layout) return false;
  const bool in_epoll = is_epoll_wait(call_number_of(task));
  if (in_epoll && !is_in_python_context(NO_SLOT, layout, state)) return true;
  return is_python_select(NO_SLOT, layout, python_frame_of(NO_SLOT, layout, state)) ||
         (in_epoll && is_called_by_libuv(layout, system_call_of(task).registers.sp));
}

struct callback_search {
  const struct python_layout* layout;
  __u64 frame, round, coroutine, hash;
};

/* Stops at the frame of the loop's round. */
static long pass_python_frame(__u32 turn, struct callback_search* search) {
  const struct python_layout* layout = search->layout;
  const __u64 code = python_code_of(NO_SLOT, layout, search->frame);
  if (python_name_start(NO_SLOT, layout, code) == PY_NAME_OF_ROUND) search->round = search->frame;
  const __u8 owner = read_word(NO_SLOT, search->frame + layout->frame_owner);
  if (owner == PY_OWNED_BY_GENERATOR && read_word(NO_SLOT, code + PY_CODE_FLAGS) & PY_IS_COROUTINE)
    search->coroutine = search->frame;
  search->frame = read_word(NO_SLOT, search->frame + layout->frame_previous);
  return search->round || !search->frame;
}
REPEATABLE(pass_python_frame)

/* A float's address is soon used again, so its value counts. */
static long hash_python_local(__u32 turn, struct callback_search* search) {
  const struct python_layout* layout = search->layout;
  const __u64 local =
      python_untagged(read_word(NO_SLOT, search->round + layout->frame_locals + turn * sizeof local));
  const bool is_float = local && read_word(NO_SLOT, local + PY_TYPE) == layout->float_type;
  search->hash = mix(search->hash, is_float ? read_word(NO_SLOT, local + PY_SIZE) : local);
  return 0;
}
REPEATABLE(hash_python_local)

/* Each callback enters a context, but its own code may enter more. So where the round of callbacks can be
 * told, that comes first: asyncio's has its time and its position among its locals, and under uvloop no task
 * runs twice in one. */
__noinline __u64 identify_python_callback(const struct python_layout* layout, __u64 state, __u64 round_time) {
  enum { LOCALS_OF_ROUND = 11 };
  if (!layout) return 0;
  struct callback_search search = {layout, python_frame_of(NO_SLOT, layout, state), 0, 0, 0};
  repeat(PY_MOST_FRAMES, pass_python_frame, &search);
  if (search.round) {
    repeat(LOCALS_OF_ROUND, hash_python_local, &search);
    return search.hash;
  }
  if (round_time && search.coroutine && !search.frame)
    return mix(read_word(NO_SLOT, round_time), search.coroutine);
  return mix(read_word(NO_SLOT, state + layout->context_switches), state);
}

__noinline int find_python_callback(struct mounted* mounted, const struct python_layout* layout,
                                    __u64 round_time) {
  const __u64 state = mounted && layout ? current_python_loop(layout) : 0;
  if (!mounted || !layout || !state || is_python_loop_idle(layout, state)) return 0;
  mounted->identity = identify_python_callback(layout, state, round_time) | 1;
  mounted->subject = state;
  mounted->thread_id = read_word(NO_SLOT, state + layout->own_tid);
  mounted->runtime = RUNTIME_PYTHON;
  mounted->on_loop = true;
  return 0;
}

/* `futex` is the address that the current task waits on, or 0. */
__noinline int classify_python_sleep(struct sleep* sleep, const struct python_layout* layout, __u64 futex) {
  const __u64 state = sleep && layout ? current_python_loop(layout) : 0;
  if (!sleep || !layout || !state) return 0;
  sleep->runtime = RUNTIME_PYTHON;
  sleep->subject = state;
  sleep->on_loop = true;
  const bool awaits_gil = futex - layout->gil < PY_GIL_SIZE;
  if (!awaits_gil && is_python_loop_idle(layout, state)) return 0;
  sleep->on_carrier = true;
  sleep->operation = awaits_gil ? OPERATION_GLOBAL_LOCK : OPERATION_NATIVE;
  sleep->thread_id = read_word(NO_SLOT, state + layout->own_tid);
  /* A thread that wants the GIL wakes every few milliseconds, to ask for it. */
  sleep->may_sleep_again = sleep->may_continue_previous = awaits_gil;
  sleep->identity = mix(mix(read_word(NO_SLOT, state + layout->context_switches), sleep->operation),
                        read_word(NO_SLOT, python_frame_of(NO_SLOT, layout, state) + PY_FRAME_POSITION));
  return 0;
}

__noinline int copy_current_python_thread(__u32 index, const struct python_layout* layout) {
  struct slot* slot = slot_at(index);
  if (layout && slot) copy_python_event(index, layout, &slot->header);
  return 0;
}
