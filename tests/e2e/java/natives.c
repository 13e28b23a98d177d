/* The native side of Support.java. It declares the little of JNI that it needs, and so builds without a JDK.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "../../support/quiet.h"

typedef void* (*jni_function)(void);
typedef const jni_function* jni_env;

/* Positions in the JNI function table, which the JNI specification fixes. */
enum { EXCEPTION_CLEAR = 17, GET_OBJECT_CLASS = 31, GET_METHOD_ID = 33, CALL_VOID_METHOD = 61 };
#define JNI_CALL(env, index, type) ((type)(void (*)(void))(*(env))[index])

static long sleeps_so_far(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

/* Returns whether the thread really slept. */
unsigned char Java_Support_block(jni_env* env, void* type, int microseconds) {
  const long before = microseconds > 0 ? sleeps_so_far() : 0;
  (void)env;
  (void)type;
  return microseconds > 0 && usleep((useconds_t)microseconds) == 0 && sleeps_so_far() != before;
}

unsigned char Java_Support_areOthersAsleep(jni_env* env, void* type) {
  (void)env;
  (void)type;
  return are_others_asleep();
}

/* Returns whether there is such a method. Its arguments, if it has any, are null and 0. */
static int call(jni_env* env, void* object, const char* name, const char* signature) {
  void* its_class = JNI_CALL(env, GET_OBJECT_CLASS, void* (*)(jni_env*, void*))(env, object);
  void* method = JNI_CALL(env, GET_METHOD_ID, void* (*)(jni_env*, void*, const char*, const char*))(
      env, its_class, name, signature);
  if (!method) JNI_CALL(env, EXCEPTION_CLEAR, void (*)(jni_env*))(env);
  if (method)
    JNI_CALL(env, CALL_VOID_METHOD, void (*)(jni_env*, void*, void*, ...))(env, object, method, NULL, 0);
  return method != NULL;
}

void Java_Support_callBack(jni_env* env, void* type, void* body) {
  (void)type;
  call(env, body, "run", "()V");
}

/* The method is not public, which JNI does not check. On JDK 22 it takes arguments. */
void Java_Support_wakeIdleWorker(jni_env* env, void* type, void* pool) {
  (void)type;
  if (!call(env, pool, "signalWork", "()V"))
    call(env, pool, "signalWork", "([Ljava/util/concurrent/ForkJoinTask;I)V");
}

static atomic_bool handled;

static long cpu_time_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

void Java_Support_blockRepeatedly(jni_env* env, void* type, int times, int microseconds, int computed) {
  (void)env;
  (void)type;
  for (; times > 0; times--) {
    usleep((useconds_t)microseconds);
    for (const long end = cpu_time_ns() + 1000L * computed; cpu_time_ns() < end;) continue;
  }
}

static void compute_in_handler(int number) {
  (void)number;
  for (const long end = cpu_time_ns() + 3000000; cpu_time_ns() < end;) continue;
  handled = 1;
}

/* Has that OS thread spend 3 ms in a signal handler, as a profiler might. */
void Java_Support_distract(jni_env* env, void* type, int tid) {
  const struct sigaction action = {.sa_handler = compute_in_handler};
  (void)env;
  (void)type;
  handled = 0;
  sigaction(SIGPROF, &action, NULL);
  tgkill(getpid(), tid, SIGPROF);
  while (!handled) usleep(1000);
}

/* Connects to the port on this machine, and waits for it to send something. */
void Java_Support_awaitInput(jni_env* env, void* type, int port) {
  const struct sockaddr_in peer = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
  struct pollfd connection = {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
  (void)env;
  (void)type;
  if (connect(connection.fd, (const struct sockaddr*)&peer, sizeof peer) == 0) poll(&connection, 1, 3600000);
  close(connection.fd);
}
