// One of Extrae's states becomes a call, where no event names one. Any other tool's becomes a region.
#include "viewer-export/export/extrae.h"
#include "viewer-export/import/paraver_reader.h"

#include <inttypes.h>

static struct import_name *name_state(struct prv_reader *reader, int64_t number) {
  static const enum call_role roles[STATE_overhead + 1] = {
      [STATE_idle] = ROLE_omp_idle,
      [STATE_receive] = ROLE_mpi_receive,
      [STATE_send] = ROLE_mpi_send,
      [STATE_synchronization] = ROLE_sleep,
      [STATE_probe] = ROLE_mpi_probe,
      [STATE_wait] = ROLE_mpi_wait,
      [STATE_blocked] = ROLE_sleep,
      [STATE_immediate_send] = ROLE_mpi_immediate_send,
      [STATE_immediate_receive] = ROLE_mpi_immediate_receive,
      [STATE_io] = ROLE_output,
      [STATE_collective] = ROLE_mpi_collective,
      [STATE_send_receive] = ROLE_mpi_send_receive,
  };
  const char *label = g_hash_table_lookup(reader->labels.states, GSIZE_TO_POINTER(number));
  for (const struct extrae_state_description *usual = extrae_states; usual->label; usual++)
    if (usual->number == number && (!label || g_ascii_strcasecmp(label, usual->label) == 0))
      return staging_name(reader->staging,
                          (struct import_name){NAME_CALL, roles[number], .text = usual->label});
  g_autofree char *plain = label ? NULL : g_strdup_printf("state %" PRId64, number);
  return staging_label(reader->staging, label ? label : plain, "state");
}

void prv_add_state(struct prv_reader *reader, struct import_point begin, int64_t end, int64_t state) {
  struct staging *staging = reader->staging;
  struct prv_pair key = {0, state};
  struct import_name *name = g_hash_table_lookup(reader->names, &key);
  if (!name)
    g_hash_table_insert(reader->names, g_memdup2(&key, sizeof key), name = name_state(reader, state));
  // Our own states only repeat the events.
  if (staging->is_ours || (name->kind == NAME_CALL && state == STATE_not_created))
    return;
  bool is_running = name->kind == NAME_CALL && state == STATE_running;
  struct import_item item = {is_running ? ITEM_PRESENCE : ITEM_BEGIN, .is_fallback = true, .name = name,
                             .state.scope = ~reader->lines->number};
  staging_add(staging, begin, item);
  item.kind = is_running ? ITEM_PRESENCE : ITEM_END;
  staging_add(staging, (struct import_point){begin.thread, end, begin.order}, item);
}
