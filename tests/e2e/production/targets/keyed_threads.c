/* `keyed_threads LIBRARY`: threads keep a value in a pthread key, as those of a JVM or of Python do. Some
 * start after the library, which has thread-local data, is loaded. Prints the address of a parker, and then
 * each thread's pthread_t and value. It ends with its input. */
#ifdef LIBRARY
__thread char ballast[64];
#else
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static struct {
  pthread_mutex_t mutex;
  pthread_cond_t conditions[2];
  char after[16];
} parker;
static pthread_key_t key;
static sem_t announced;

static void announce(void* value) {
  pthread_setspecific(key, value);
  printf("%lu %lu\n", (unsigned long)pthread_self(), (unsigned long)value);
}

static void* stay(void* value) {
  announce(value);
  sem_post(&announced);
  for (;;) pause();
}

int main(int count, char** arguments) {
  static char values[5];
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_mutex_init(&parker.mutex, NULL);
  pthread_cond_init(&parker.conditions[0], &monotonic);
  pthread_cond_init(&parker.conditions[1], NULL);
  printf("%lu %zu\n", (unsigned long)&parker, sizeof parker - sizeof parker.after);

  sem_init(&announced, 0, 0);
  for (int keys = 0; keys < 3; keys++) pthread_key_create(&key, NULL);
  for (int index = 0; index < 4; index++) {
    pthread_t thread = 0;
    if (index == 2 && (count < 2 || !dlopen(arguments[1], RTLD_NOW))) return 1;
    pthread_create(&thread, NULL, stay, &values[index]);
    sem_wait(&announced);
  }
  announce(&values[4]);
  puts("ready");
  fflush(stdout);
  return getchar() == EOF ? 0 : 1;
}
#endif
