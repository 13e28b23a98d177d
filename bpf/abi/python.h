/* What the BPF programs and the decoder both know of a CPython process. Userspace discovers the layout. */
#ifndef PINTRACE_BPF_ABI_PYTHON_H
#define PINTRACE_BPF_ABI_PYTHON_H

#include <stdint.h>

#include "bpf/abi/thread_key.h"

/* These are the same from 3.11 to 3.14. */
enum {
  PY_TYPE = 8,  /* in any object */
  PY_SIZE = 16, /* the length of a sequence, or the value of a float */
  PY_BYTES_DATA = 32,
  PY_STRING_STATE = 32,
  PY_CODE_FLAGS = 48,
  PY_CODE_FILE = 112,
  PY_CODE_NAME = 120,
  PY_CODE_QUALIFIED_NAME = 128,
  PY_CODE_LINES = 136,
  PY_CODE_HEAD_SIZE = 144,
  PY_IS_COROUTINE = 0x80, /* among a code object's flags */
  PY_FRAME_POSITION = 56,
  PY_FRAME_TOP = 64,
  PY_FRAME_HEAD_SIZE = 80,
  PY_OWNED_BY_GENERATOR = 1,
  PY_OWNED_BY_INTERPRETER = 3, /* this and higher owners have frames that are not the program's */
  PY_STATE_NEXT = 8,
  PY_STATE_INTERPRETER = 16,
  PY_STATE_HEAD_SIZE = 240,
  PY_CONTEXT_IS_ENTERED = 40,
  PY_GIL_OWNER = 8,
  PY_GIL_SIZE = 224, /* with the largest mutexes, which are those of glibc on aarch64 */
  PY_DICT_KEYS = 32,
  PY_KEYS_INDEX_BITS = 9,
  PY_KEYS_COUNT = 24,
  PY_KEYS_INDEX = 32,
  PY_TASK_LOOP = 16,
  PY_TASK_SIZE = 144 /* as far as its name, at most */
};

/* How much is copied. */
enum { PY_MOST_FRAMES = 512, PY_MOST_TEXT_BYTES = 512, PY_MOST_RUNNING_TASKS = 64 };

struct python_layout {
  uint64_t interpreter, gil;
  uint64_t is_collecting; /* the address of the cycle collector's flag */
  uint64_t int_type, float_type, coroutine_type;
  uint64_t running_tasks; /* asyncio's dict from loop to task, up to 3.13 and once it is imported */
  /* The code that calls epoll for uvloop. */
  uint64_t libuv_start, libuv_end;

  struct thread_key thread_key; /* of the PyThreadState* */
  /* In a PyThreadState. */
  uint32_t frame, own_tid, loop_hook, context, context_switches;
  uint32_t running_task; /* 0 before 3.14 */
  /* Up to 3.12, `frame` leads to a record that has the frame at this offset, less 1. Otherwise 0. */
  uint32_t frame_in_record;
  uint32_t frame_code, frame_previous, frame_owner, frame_locals;
  uint32_t ascii_data, wide_data; /* in a string */
};

/* One loop of asyncio's. Only uvloop's need it. */
struct asyncio_layout {
  uint64_t round_time; /* the address of libuv's clock, which it sets once for each round of callbacks */
};

#endif
