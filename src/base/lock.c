#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t mutexes[LOCK_COUNT];

static void acquire_all(void) {
    for (int i = 0; i < LOCK_COUNT; i++) pthread_mutex_lock(&mutexes[i]);
}

static void release_all(void) {
    for (int i = 0; i < LOCK_COUNT; i++) pthread_mutex_unlock(&mutexes[i]);
}

static void initialise(void) {
    for (int i = 0; i < LOCK_COUNT; i++) pthread_mutex_init(&mutexes[i], NULL);
    pthread_atfork(acquire_all, release_all, release_all);
}

void lock_acquire(lock_id lock) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    pthread_mutex_lock(&mutexes[lock]);
}

void lock_release(lock_id lock) { pthread_mutex_unlock(&mutexes[lock]); }
