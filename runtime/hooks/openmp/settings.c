#include "runtime/hooks/openmp/settings.h"

#include "runtime/hooks/openmp/libomp.h"
#include "runtime/hooks/openmp/memory.h"
#include "runtime/hooks/openmp/step.h"
#include "runtime/os/system.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LIBOMP(type, name, parameters) ((type(*) parameters)libomp_find(#name))
#define ASK(name) LIBOMP(int, name, (void))()

static struct settings process_settings;

static int parse_count(const char *text) { return (int)strtol(text, NULL, 10); }

static int parse_binding(const char *text) {
  text += strspn(text, " \t");
  return !strncasecmp(text, "close", 5)    ? BIND_CLOSE
         : !strncasecmp(text, "spread", 6) ? BIND_SPREAD
                                           : BIND_PRIMARY;
}

// libomp tells only a list's first item.
static int list_item(const char *variable, int index, int (*parse)(const char *)) {
  const char *text = getenv(variable);
  for (; text && index; index--)
    text = strchr(text, ',') ? strchr(text, ',') + 1 : NULL;
  return text ? parse(text) : 0;
}

static void ask_for_places(struct settings *settings) {
  settings->first_place = ASK(omp_get_place_num);
  settings->place_count = ASK(omp_get_num_places);
  settings->places = private_allocate((size_t)settings->place_count * sizeof(cpu_set_t));
  for (int place = 0; place < settings->place_count; place++) {
    int count = LIBOMP(int, omp_get_place_num_procs, (int))(place);
    int *processors = private_allocate((size_t)count * sizeof *processors);
    LIBOMP(void, omp_get_place_proc_ids, (int, int *))(place, processors);
    for (int i = 0; i < count; i++)
      CPU_SET((size_t)processors[i], &settings->places[place]);
    private_free(processors);
  }
}

static void ask_libomp(struct settings *settings) {
  const char *displays = getenv("OMP_DISPLAY_AFFINITY");
  *settings = (struct settings){.controls = {.threads = ASK(omp_get_max_threads),
                                             .thread_limit = ASK(omp_get_thread_limit),
                                             .max_active_levels = ASK(omp_get_max_active_levels),
                                             .default_device = ASK(omp_get_default_device),
                                             .binding = (enum binding)ASK(omp_get_proc_bind),
                                             .is_dynamic = ASK(omp_get_dynamic),
                                             .allocator = DEFAULT_ALLOCATOR},
                                .processors = ASK(omp_get_num_procs),
                                .league_limit = list_item("KMP_TEAMS_THREAD_LIMIT", 0, parse_count),
                                .teams = ASK(omp_get_max_teams),
                                .teams_thread_limit = ASK(omp_get_teams_thread_limit),
                                .max_task_priority = ASK(omp_get_max_task_priority),
                                .may_cancel = ASK(omp_get_cancellation),
                                .displays_affinity =
                                    displays && (!strcasecmp(displays, "true") || !strcmp(displays, "1")),
                                .stack_size = LIBOMP(size_t, kmp_get_stacksize_s, (void))(),
                                .spin_time = (uint64_t)ASK(kmp_get_blocktime) * MILLISECOND};
  if (settings->league_limit < 1)
    settings->league_limit = (int)sysconf(_SC_NPROCESSORS_CONF);
  LIBOMP(void, omp_get_schedule, (unsigned *, int *))(&settings->controls.schedule,
                                                      &settings->controls.chunk);
  for (int level = 1; level < LISTED_LEVELS; level++) {
    settings->threads[level] = list_item("OMP_NUM_THREADS", level, parse_count);
    settings->bindings[level] = (enum binding)list_item("OMP_PROC_BIND", level, parse_binding);
  }
  ask_for_places(settings);
  bell_configure(settings->processors, settings->spin_time);
}

void settings_load(struct settings *settings) {
  struct step step;
  step_enter(&step, CALL_omp_settings, NULL, 0);
  step_begin(&step);
  // Replay asks too, so that libomp prints what it printed.
  struct libomp_visit visit = libomp_enter();
  if (!process_settings.processors)
    ask_libomp(&process_settings);
  libomp_leave(visit);

  *settings = process_settings;
  if (step.is_logged)
    hook_data(&step.hook, settings, offsetof(struct settings, places));
  size_t size = (size_t)settings->place_count * sizeof(cpu_set_t);
  settings->places = private_allocate(size);
  if (!step_is_replayed(&step))
    memcpy(settings->places, process_settings.places, size);
  if (step.is_logged)
    hook_data(&step.hook, settings->places, size);
  step_finish(&step, 0);
}

void settings_free(struct settings *settings) { private_free(settings->places); }
