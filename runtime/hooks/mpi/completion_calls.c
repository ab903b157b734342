// The Wait and Test families.
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/completion.h"
#include "runtime/hooks/mpi/matching.h"

int body_MPI_Wait(MPI_Request *request, MPI_Status *status) {
  return completion_run((struct completion){CALL_MPI_Wait, ONE, false, 1, request, .statuses = status});
}

int body_MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  return completion_run((struct completion){CALL_MPI_Test, ONE, true, 1, request, flag, .statuses = status});
}

int body_MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
  return completion_run(
      (struct completion){CALL_MPI_Waitany, ANY, false, count, requests, NULL, index, NULL, status});
}

int body_MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
  return completion_run(
      (struct completion){CALL_MPI_Testany, ANY, true, count, requests, flag, index, NULL, status});
}

int body_MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
  return completion_run(
      (struct completion){CALL_MPI_Waitall, ALL, false, count, requests, .statuses = statuses});
}

int body_MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[]) {
  return completion_run(
      (struct completion){CALL_MPI_Testall, ALL, true, count, requests, flag, .statuses = statuses});
}

int body_MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]) {
  return completion_run(
      (struct completion){CALL_MPI_Waitsome, SOME, false, count, requests, NULL, indices, done, statuses});
}

int body_MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]) {
  return completion_run(
      (struct completion){CALL_MPI_Testsome, SOME, true, count, requests, NULL, indices, done, statuses});
}

// The program may act on the status and never complete the request, so the outcome is logged here.
int body_MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status) {
  struct hook hook;
  if (!flag || !library_enter(&hook, CALL_MPI_Request_get_status, 0))
    return PMPI_Request_get_status(request, flag, status);
  library_lock();
  struct operation *operation = operation_find(request);
  library_unlock();
  const struct delivery *delivery = delivery_find(request);
  if (operation && operation->number)
    request = operation->request;
  MPI_Status ignored;
  status = status == MPI_STATUS_IGNORE ? &ignored : status;

  int result = MPI_SUCCESS;
  bool missed = library_replay_miss(&hook);
  while (!missed && (result = PMPI_Request_get_status(request, flag, status)) == MPI_SUCCESS && !*flag) {
    missed = !hook_replaying();
    if (missed)
      hook_poll_missed(&hook);
  }
  if (missed) {
    *flag = false;
    library_leave(&hook);
    return result;
  }
  hook_begin(&hook, NULL);
  if (delivery && result == MPI_SUCCESS)
    capture_deliver(delivery, operation_delivered_bytes(operation, status));
  library_lock();
  if (operation && operation->is_undecided)
    matching_watch(operation);
  library_unlock();
  matching_settle(&hook, NULL);
  return library_end(&hook, result);
}
