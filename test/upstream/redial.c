/*
 * Upstream's daemon loses a REJ that comes before it has listed its REQ, and its CM thread then
 * sleeps through the time to send that again. Preloaded, this wakes that thread every second.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <poll.h>

/* glibc 2.36 declares that poll only writes its set. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static int device_events = -1;

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  struct ibv_context *context = NEXT(ibv_open_device)(device);
  if (context != NULL) device_events = context->async_fd;
  return context;
}

/* Only the CM thread's set ends with the device's events. */
int poll(struct pollfd *set, nfds_t count, int ms) {
  if (ms < 0 && count > 0 && set[count - 1].fd == device_events) ms = 1000;
  return NEXT(poll)(set, count, ms);
}
