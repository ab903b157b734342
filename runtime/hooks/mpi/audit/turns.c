// In a replay that looks for races: calls that threads must not make at once write to a stand-in address. The
// race check then tells whether anything orders them, whichever threads ran their tasks and sections.
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/log/race_stand_ins.h"
#include "runtime/races/races.h"

enum { STAND_IN_SIZE = 8, SCOPE_SLOTS = (RACE_MPI_END - RACE_MPI_COLLECTIVES) / STAND_IN_SIZE };

// Scopes that share a slot take it from each other, which can only hide a race.
static void take_for_meeting(uint64_t scope) {
  static uint64_t holders[SCOPE_SLOTS];
  uintptr_t address = RACE_MPI_COLLECTIVES + (scope % SCOPE_SLOTS * STAND_IN_SIZE);
  registry_lock();
  if (holders[scope % SCOPE_SLOTS] != scope)
    races_forget((void *)address, STAND_IN_SIZE);
  holders[scope % SCOPE_SLOTS] = scope;
  races_touch(address, STAND_IN_SIZE, true);
  registry_unlock();
}

void turns_take(const struct audit *audit) {
  if (lifetime_thread_level() == MPI_THREAD_SERIALIZED && audit->call->is_logged)
    races_touch(RACE_MPI_CALLS, STAND_IN_SIZE, true);
  if (library.multiple && audit->meeting_scope)
    take_for_meeting(audit->meeting_scope);
  // Only one thread at a time may wait for a request.
  if (library.multiple && audit->call->call == CALL_MPI_Wait)
    races_touch(ARGUMENT(uintptr_t, 0), sizeof(MPI_Request), true);
}
