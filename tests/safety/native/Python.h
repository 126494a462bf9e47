/* The part of CPython that pool.h uses, on POSIX threads. Each lock and each thread starts with a
 * malloc, so failing the allocations in turn fails these too. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

typedef sem_t *PyThread_type_lock;
enum { WAIT_LOCK = 1 };

static PyThread_type_lock PyThread_allocate_lock(void)
{
    sem_t *lock = malloc(sizeof *lock);
    if (lock) sem_init(lock, 0, 1);
    return lock;
}

static void PyThread_free_lock(PyThread_type_lock lock)
{
    sem_destroy(lock);
    free(lock);
}

static void PyThread_release_lock(PyThread_type_lock lock) { sem_post(lock); }

static int PyThread_acquire_lock(PyThread_type_lock lock, int waits)
{
    return (waits ? sem_wait(lock) : sem_trywait(lock)) == 0;
}

static int PyThread_acquire_lock_timed(PyThread_type_lock lock, long microseconds, int interrupts)
{
    (void)interrupts;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + 1000 * microseconds;
    until.tv_sec += nanoseconds / 1000000000, until.tv_nsec = nanoseconds % 1000000000;
    return sem_timedwait(lock, &until) == 0;
}

typedef struct {
    void (*function)(void *);
    void *argument;
} thread_start;

static void *begin_thread(void *memory)
{
    thread_start start = *(thread_start *)memory;
    free(memory);
    start.function(start.argument);
    return NULL;
}

static unsigned long PyThread_start_new_thread(void (*function)(void *), void *argument)
{
    thread_start *start = malloc(sizeof *start);
    if (!start) return (unsigned long)-1;
    *start = (thread_start){function, argument};
    pthread_t thread;
    if (pthread_create(&thread, NULL, begin_thread, start) != 0) abort();
    pthread_detach(thread);
    return 1;
}
