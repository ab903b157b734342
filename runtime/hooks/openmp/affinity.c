// Places, and the text that describes a thread's affinity. A replay reports the recorded places but binds
// nothing, so it runs on any machine.
#include "runtime/hooks/openmp/team.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_SIZE = 512, FIELD_SIZE = 512, LINE_SIZE = 4096 };

int openmp_get_ancestor_thread_num(int level);
void openmp_display_affinity(const char *format);

static char chosen_format[FORMAT_SIZE];

static struct placement placement_in(const struct team *team, int number) {
  int places = team->settings->place_count;
  if (!team->parent)
    return (struct placement){team->settings->first_place, 0, places};
  struct placement outer = team->parent->placement;
  if (team->binding == BIND_NEVER || team->binding == BIND_PRIMARY || outer.place < 0 || team->size == 1)
    return outer;
  bool is_spread = team->binding == BIND_SPREAD || team->binding == BIND_ANYHOW;
  int distance = is_spread || team->size > outer.count ? number * outer.count / team->size : number;
  int offset = ((outer.place - outer.first + places) % places + distance) % outer.count;
  int place = (outer.first + offset) % places;
  if (!is_spread)
    return (struct placement){place, outer.first, outer.count};
  int count = (number + 1) * outer.count / team->size - distance;
  return (struct placement){place, place, count ? count : 1};
}

void affinity_place(struct member *member) {
  struct openmp_thread *self = openmp_self;
  const struct team *team = member->team;
  member->placement = placement_in(team, member->number);
  int place = member->placement.place;
  if (team->binding != BIND_NEVER && place >= 0 && place != self->bound_place && !hook_replaying()) {
    OS_CALL(sched_setaffinity, 0, sizeof(cpu_set_t), &team->settings->places[place]);
    self->bound_place = place;
  }
  if (!team->settings->displays_affinity || !team->level)
    return;
  uint64_t description = hook_hash((int[]){team->level, team->size, place}, 3 * sizeof(int));
  if (description != self->displayed_affinity)
    openmp_display_affinity(NULL);
  self->displayed_affinity = description;
}

int openmp_get_proc_bind(void) { return (int)openmp_self->task->controls.binding; }
int openmp_get_num_places(void) { return openmp_self->settings->place_count; }
int openmp_get_place_num(void) { return openmp_self->member->placement.place; }
int openmp_get_partition_num_places(void) { return openmp_self->member->placement.count; }

void openmp_get_partition_place_nums(int *places) {
  const struct placement *placement = &openmp_self->member->placement;
  for (int i = 0; i < placement->count; i++)
    places[i] = (placement->first + i) % openmp_get_num_places();
}

static bool is_place(int place) { return place >= 0 && place < openmp_get_num_places(); }

int openmp_get_place_num_procs(int place) {
  return is_place(place) ? CPU_COUNT(&openmp_self->settings->places[place]) : 0;
}

void openmp_get_place_proc_ids(int place, int *processors) {
  for (int processor = 0; is_place(place) && processor < CPU_SETSIZE; processor++)
    if (CPU_ISSET(processor, &openmp_self->settings->places[place]))
      *processors++ = processor;
}

static const char *current_format(void) {
  const char *format = *chosen_format ? chosen_format : getenv("OMP_AFFINITY_FORMAT");
  return format ? format : "OMP: pid %P tid %i thread %n bound to OS proc set {%A}";
}

void openmp_set_affinity_format(const char *format) {
  (void)snprintf(chosen_format, FORMAT_SIZE, "%s", format);
}

size_t openmp_get_affinity_format(char *buffer, size_t size) {
  return (size_t)snprintf(buffer, buffer ? size : 0, "%s", current_format());
}

// Like "0-3,8".
static void write_processors(char *text) {
  cpu_set_t set = {0};
  sched_getaffinity(0, sizeof set, &set);
  for (int first = 0, used = 0; first < CPU_SETSIZE && used < FIELD_SIZE; first++) {
    if (!CPU_ISSET(first, &set))
      continue;
    int last = first;
    while (CPU_ISSET(last + 1, &set))
      last++;
    used += snprintf(text + used, (size_t)(FIELD_SIZE - used), "%s%d", used ? "," : "", first);
    if (last > first && used < FIELD_SIZE)
      used += snprintf(text + used, (size_t)(FIELD_SIZE - used), last > first + 1 ? "-%d" : ",%d", last);
    first = last;
  }
}

// The host, the ids and the processors come from calls that are replayed.
static void write_field(char letter, char *text) {
  const struct member *member = openmp_self->member;
  const struct team *team = member->team;
  const char *numeric = "tTLnNaPi";
  if (letter == 'H') {
    gethostname(text, FIELD_SIZE - 1);
  } else if (letter == 'A') {
    write_processors(text);
  } else if (letter && strchr(numeric, letter)) {
    int values[] = {team->contention->team_number,
                    team->contention->team_count,
                    team->level,
                    member->number,
                    member->team_size,
                    openmp_get_ancestor_thread_num(team->level - 1),
                    getpid(),
                    gettid()};
    (void)snprintf(text, FIELD_SIZE, "%d", values[strchr(numeric, letter) - numeric]);
  } else {
    (void)snprintf(text, FIELD_SIZE, "%s", letter == '%' ? "%" : "undefined");
  }
}

// Reads a letter or a name in braces.
static char read_field_name(const char **format) {
  static const char *const names[] = {
      "t{team_num}",      "T{num_teams}", "L{nesting_level}", "n{thread_num}",       "N{num_threads}",
      "a{ancestor_tnum}", "H{host}",      "P{process_id}",    "i{native_thread_id}", "A{thread_affinity}"};
  const char *name = *format;
  *format += *name == '{' ? strcspn(name, "}") : 0;
  *format += **format != 0;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strstr(name, names[i] + 1) == name)
      return names[i][0];
  return *name;
}

struct output {
  char *buffer;
  size_t size;
  size_t length; // may exceed the size
};

static void repeat(struct output *output, char character, long count) {
  for (; count > 0; count--, output->length++)
    if (output->length + 1 < output->size)
      output->buffer[output->length] = character;
}

// Expands "[0][.][width]field", and returns what follows it.
static const char *expand_field(struct output *output, const char *format) {
  char padding = *format == '0' ? '0' : ' ';
  format += *format == '0';
  bool is_right_aligned = *format == '.';
  format += is_right_aligned;
  long width = 0;
  for (; isdigit(*format); format++)
    width = (width * 10 + *format - '0') % LINE_SIZE;
  char text[FIELD_SIZE] = "";
  write_field(read_field_name(&format), text);
  width -= (long)strlen(text);
  repeat(output, padding, is_right_aligned ? width : 0);
  for (const char *next = text; *next; next++)
    repeat(output, *next, 1);
  repeat(output, ' ', is_right_aligned ? 0 : width);
  return format;
}

size_t openmp_capture_affinity(char *buffer, size_t size, const char *format) {
  struct output output = {buffer, buffer ? size : 0, 0};
  for (format = format && *format ? format : current_format(); *format;)
    if (*format == '%')
      format = expand_field(&output, format + 1);
    else
      repeat(&output, *format++, 1);
  if (output.size)
    buffer[output.length < size ? output.length : size - 1] = 0;
  return output.length;
}

void openmp_display_affinity(const char *format) {
  char line[LINE_SIZE];
  openmp_capture_affinity(line, sizeof line, format);
  puts(line);
}
