// What Pajé's records mean. A container's first state type nests in its thread, as do MPI's calls of any
// type. Other state types are tracks beside it.
#include "viewer-export/import/naming.h"
#include "viewer-export/import/paje_containers.h"
#include "viewer-export/import/readers.h"
#include "viewer-export/import/relations.h"

#include <stdlib.h>
#include <string.h>

// The first end of a link.
struct half_link {
  struct import_arrow arrow;
  const char *value;
  uint64_t posted_before; // its arrival
  bool has_start;
};

struct paje {
  struct paje_tree tree;
  struct staging *staging;
  uint64_t unit;
  GHashTable *links; // struct half_link by type and key
  // Of the current record.
  struct paje_record record;
  struct import_point point;
  const struct paje_type *type;
  struct paje_container *container;
};

// A long double holds all of a time's 61 bits.
static bool read_time(struct paje *paje) {
  const char *text = paje->record.fields[PAJE_Time];
  char *end;
  long double time = strtold(text, &end) * (long double)paje->unit;
  if (end == text || *end || !(time > -IMPORT_MAX_TIME && time < IMPORT_MAX_TIME - 1))
    return lines_fail(paje->tree.lines, "'%.40s' is no time, or is out of range", text);
  paje->point = (struct import_point){NULL, (int64_t)(time + (time < 0 ? -0.5L : 0.5L)),
                                      (uint32_t)paje->tree.lines->number};
  return true;
}

// Our exports write "-" for an empty text.
static const char *field(const struct paje *paje, enum paje_field which) {
  const char *text = paje->record.fields[which];
  return text && !(paje->staging->is_ours && g_str_equal(text, "-")) ? text : "";
}

static uint64_t number_field(const struct paje *paje, enum paje_field which) {
  return (uint64_t)g_ascii_strtoll(field(paje, which), NULL, 10);
}

// The text after "KEY=" in our own details; else null. A mark's text comes last, and may hold anything.
static const char *find_detail(const struct paje *paje, const char *key) {
  for (const char *word = paje->staging->is_ours ? field(paje, PAJE_Details) : ""; *word;) {
    if (g_str_has_prefix(word, key) && word[strlen(key)] == '=')
      return word + strlen(key) + 1;
    word += g_str_has_prefix(word, "text=") ? strlen(word) : strcspn(word, " ");
    word += *word == ' ';
  }
  return NULL;
}

static uint64_t number_detail(const struct paje *paje, const char *key) {
  const char *text = find_detail(paje, key);
  return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

static const char *value_name(const struct paje *paje) {
  const char *value = field(paje, PAJE_Value);
  const char *name = g_hash_table_lookup(paje->type->values, value);
  return name ? name : value;
}

static struct import_name *find_site(const struct paje *paje) {
  return staging_site(paje->staging, field(paje, PAJE_File), (uint32_t)number_field(paje, PAJE_Line),
                      field(paje, PAJE_Function));
}

static GByteArray *find_entity(const struct paje *paje) {
  GByteArray *entity = g_hash_table_lookup(paje->container->entities, paje->type);
  if (!entity)
    g_hash_table_insert(paje->container->entities, (void *)paje->type, entity = g_byte_array_new());
  return entity;
}

static struct import_item state_item(const struct paje *paje, enum import_item_kind kind, bool is_beside) {
  return (struct import_item){
      kind, .track = is_beside ? staging_label(paje->staging, paje->type->name, "paje") : NULL,
      .state.scope = (uintptr_t)paje->type};
}

static void pop_state(struct paje *paje, GByteArray *open) {
  staging_add(paje->staging, paje->point, state_item(paje, ITEM_END, open->data[open->len - 1]));
  g_byte_array_set_size(open, open->len - 1);
}

static void add_collective(struct paje *paje) {
  const struct paje_container *owner = paje_tree_named_process(paje->container);
  g_autofree char *root =
      find_detail(paje, "root") ? g_strdup_printf("p%u", (unsigned)number_detail(paje, "root")) : NULL;
  bool is_root = root && owner && g_hash_table_lookup(paje->tree.containers, root) == owner;
  relations_add_collective(paje->staging, paje->point,
                           paje->staging->is_ours ? number_detail(paje, "communicator") : IMPORT_WORLD,
                           is_root ? owner->process : NULL, number_detail(paje, "sent_bytes"),
                           number_detail(paje, "received_bytes"));
}

static void push_state(struct paje *paje, GByteArray *open) {
  struct staging *staging = paje->staging;
  const char *value = value_name(paje);
  const char *category = staging->is_ours ? field(paje, PAJE_Category) : paje->type->name;
  bool is_call = !staging->is_ours && naming_is_call(value);
  uint8_t is_beside = paje->type != paje->container->type->main_state && !is_call;
  struct import_item item = state_item(paje, ITEM_BEGIN, is_beside);
  if (is_call)
    item.name = naming_call(staging, value, ROLE_other);
  else if (staging->is_ours && !is_beside)
    item.name = naming_by_category(staging, value, category, field(paje, PAJE_File),
                                   (uint32_t)number_field(paje, PAJE_Line));
  else
    item.name = staging_label(staging, value, category);
  item.site = find_site(paje);
  item.state.object = number_detail(paje, "object");
  item.state.result = (int64_t)number_detail(paje, "result");
  item.state.is_estimate = number_detail(paje, "estimated");
  staging_add(staging, paje->point, item);
  g_byte_array_append(open, &is_beside, 1);
  if (item.name->kind == NAME_CALL &&
      (staging->is_ours ? find_detail(paje, "communicator") != NULL : item.name->role == ROLE_mpi_collective))
    add_collective(paje);
}

static void read_state(struct paje *paje) {
  enum paje_kind kind = paje->record.kind;
  if (paje->staging->is_ours && g_str_has_prefix(paje->type->name, "Held lock "))
    return; // the calls give these again
  GByteArray *open = find_entity(paje);
  paje->point.thread = paje_tree_thread(&paje->tree, paje->container);
  if (kind == PAJE_PopState && !open->len)
    lines_fail(paje->tree.lines, "'%.60s' has no open state of type '%.60s' to pop", paje->container->name,
               paje->type->name);
  else if (kind == PAJE_PopState)
    pop_state(paje, open);
  while (open->len && (kind == PAJE_SetState || kind == PAJE_ResetState))
    pop_state(paje, open);
  if (kind == PAJE_SetState || kind == PAJE_PushState)
    push_state(paje, open);
}

// Null for a container that only groups threads or stands for hardware, unless its process has a thread.
static struct import_thread *find_thread(struct paje *paje, struct paje_container *container) {
  if (container->type->main_state || !paje->tree.has_states)
    return paje_tree_thread(&paje->tree, container);
  const struct paje_container *owner = paje_tree_named_process(container);
  return owner && owner->process ? owner->process->first_thread : NULL;
}

static void read_event(struct paje *paje) {
  struct staging *staging = paje->staging;
  struct import_item item = {ITEM_MARK, .name = staging_label(staging, value_name(paje), paje->type->name),
                             find_site(paje),
                             .mark = {(int64_t)number_detail(paje, "value"), find_detail(paje, "value"),
                                      staging_text(staging, find_detail(paje, "text"))}};
  paje->point.thread = find_thread(paje, paje->container);
  if (!paje->point.thread && staging->threads->len)
    paje->point.thread = staging->threads->pdata[0];
  if (paje->point.thread)
    staging_add(staging, paje->point, item);
  else
    staging_omit(staging, "events that come before any thread");
}

// That of a container outside all processes goes to the first one, under the container's name.
static void read_variable(struct paje *paje) {
  const char *text = field(paje, PAJE_Value);
  char *end;
  double value = g_ascii_strtod(text, &end);
  if (end == text || *end) {
    lines_fail(paje->tree.lines, "'%.40s' is no number", text);
    return;
  }
  GByteArray *last = find_entity(paje);
  if (paje->record.kind == PAJE_SubVariable)
    value = -value;
  double before = 0;
  if (paje->record.kind != PAJE_SetVariable && last->len)
    memcpy(&before, last->data, sizeof before);
  value += before;
  g_byte_array_append(g_byte_array_set_size(last, 0), (void *)&value, sizeof value);

  struct paje_container *container = paje->container;
  struct paje_container *owner = paje_tree_named_process(container);
  struct import_item item = {ITEM_COUNTER, .counter.value = value};
  if (container->type->main_state)
    paje->point.thread = paje_tree_thread(&paje->tree, container);
  else if (owner)
    item.counter.process = paje_tree_process(&paje->tree, owner);
  bool is_elsewhere = !paje->point.thread && owner != container;
  g_autofree char *name =
      is_elsewhere ? g_strdup_printf("%s of %s", paje->type->name, container->name) : NULL;
  item.name = naming_counter(paje->staging, name ? name : paje->type->name, "paje");
  staging_add(paje->staging, paje->point, item);
}

// A link is a message, unless it stays in its process and its type names another relation.
static bool is_message(const struct paje *paje, const struct import_arrow *arrow) {
  static const char *const others[] = {"depend", "task", "steal", "creat", "spawn",
                                       "fork",   "join", "lock",  "sync"};
  if (paje->staging->is_ours)
    return g_str_equal(paje->type->name, "message");
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    if (strcasestr(paje->type->name, others[i]))
      return arrow->from.thread->process != arrow->to.thread->process;
  return true;
}

static void add_link(struct paje *paje, const struct half_link *link) {
  struct import_arrow arrow = link->arrow;
  const char *type = paje->type->name;
  if (!arrow.from.thread || !arrow.to.thread) {
    staging_omit(paje->staging, "links of containers that have no states");
    return;
  }
  arrow.posted = arrow.to.time - (int64_t)MIN(link->posted_before, (uint64_t)MAX(arrow.to.time, 0));
  if (is_message(paje, &arrow))
    relations_add_message(paje->staging, arrow);
  else
    relations_add_link(paje->staging, arrow, link->value, type);
}

static void read_link(struct paje *paje) {
  bool is_start = paje->record.kind == PAJE_StartLink;
  struct paje_container *end =
      paje_tree_container(&paje->tree, field(paje, is_start ? PAJE_StartContainer : PAJE_EndContainer));
  if (!end)
    return;
  paje->point.thread = find_thread(paje, end);
  g_autofree char *key =
      g_strdup_printf("%p %p %s", (void *)paje->type, (void *)paje->container, field(paje, PAJE_Key));
  struct half_link *known = g_hash_table_lookup(paje->links, key);
  if (known && known->has_start == is_start) {
    lines_fail(paje->tree.lines, "the link '%.60s' %s twice", field(paje, PAJE_Key),
               is_start ? "starts" : "ends");
    return;
  }
  struct half_link link =
      known ? *known : (struct half_link){.arrow.communicator = IMPORT_WORLD, .has_start = is_start};
  *(is_start ? &link.arrow.from : &link.arrow.to) = paje->point;
  link.value = staging_text(paje->staging, value_name(paje));
  int64_t size = (int64_t)number_field(paje, PAJE_Size);
  link.arrow.bytes = size > 0 ? (uint64_t)size : link.arrow.bytes;
  if (find_detail(paje, "tag") || paje->record.fields[PAJE_Tag])
    link.arrow.tag = (int64_t)(number_detail(paje, "tag") + number_field(paje, PAJE_Tag));
  if (find_detail(paje, "communicator"))
    link.arrow.communicator = number_detail(paje, "communicator");
  if (is_start)
    link.posted_before = number_detail(paje, "posted_before");
  if (known) {
    add_link(paje, &link);
    g_hash_table_remove(paje->links, key);
  } else {
    g_hash_table_insert(paje->links, g_steal_pointer(&key), g_memdup2(&link, sizeof link));
  }
}

// Its states end with it.
static void destroy(struct paje *paje, struct paje_container *container) {
  if (!container || !container->thread)
    return;
  paje->point.thread = container->thread;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, container->entities);
  for (GByteArray *open; g_hash_table_iter_next(&iterator, (void **)&paje->type, (void **)&open);)
    while (paje->type->kind == PAJE_DefineStateType && open->len)
      pop_state(paje, open);
  staging_add(paje->staging, paje->point, (struct import_item){.kind = ITEM_PRESENCE});
}

static void read_entity(struct paje *paje, enum paje_kind type_kind, void (*read)(struct paje *)) {
  paje->type = paje_tree_type(&paje->tree, paje->record.fields[PAJE_Type], type_kind);
  paje->container = paje_tree_container(&paje->tree, paje->record.fields[PAJE_Container]);
  if (paje->type && paje->container)
    read(paje);
}

static void read_record(struct paje *paje) {
  enum paje_kind kind = paje->record.kind;
  if (kind == PAJE_UNKNOWN)
    staging_omit(paje->staging, "records of kinds that the format does not have");
  else if (kind <= PAJE_DefineEntityValue)
    paje_tree_define(&paje->tree, &paje->record);
  else if (!read_time(paje))
    return;
  else if (kind == PAJE_CreateContainer)
    paje_tree_create(&paje->tree, &paje->record, paje->point.time);
  else if (kind == PAJE_DestroyContainer)
    destroy(paje, paje_tree_container(&paje->tree, paje->record.fields[PAJE_Name]));
  else if (kind <= PAJE_ResetState)
    read_entity(paje, PAJE_DefineStateType, read_state);
  else if (kind == PAJE_NewEvent)
    read_entity(paje, PAJE_DefineEventType, read_event);
  else if (kind <= PAJE_SubVariable)
    read_entity(paje, PAJE_DefineVariableType, read_variable);
  else
    read_entity(paje, PAJE_DefineLinkType, read_link);
}

void paje_read(struct staging *staging, struct lines *lines, char *first, uint64_t unit) {
  g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  struct paje paje = {.staging = staging, unit, links};
  staging->format = "paje";
  staging->creator = staging->is_ours ? "partrace" : "";
  paje_tree_start(&paje.tree, staging, lines);
  struct paje_syntax *syntax = paje_syntax_new(lines);
  for (char *line = first; line; line = lines_next(lines))
    if (paje_syntax_read(syntax, line, &paje.record))
      read_record(&paje);
  paje_syntax_free(syntax);
  for (guint i = 0; i < g_hash_table_size(links); i++)
    staging_omit(staging, "links with only one end");
  paje_tree_finish(&paje.tree);
}
