#include "viewer-export/viewer/index/labelling.h"

static const char *const construct_names[] = {
    [MODEL_REGION] = "omp parallel", [MODEL_LOOP] = "omp for",      [MODEL_SECTIONS] = "omp sections",
    [MODEL_SINGLE] = "omp single",   [MODEL_MASKED] = "omp masked", [MODEL_TASK] = "omp task"};

static const char *const link_names[] = {
    [MODEL_MESSAGE] = "message", [MODEL_HAND_OVER] = "hand-over", [MODEL_CREATION] = "thread creation",
    [MODEL_JOIN] = "join",       [MODEL_FORK] = "fork",           [MODEL_TASK_START] = "task start"};

static uint32_t choose_category(struct index *index, struct label_key key, uint32_t variant) {
  switch (key.kind) {
  case LABEL_call:
    if (g_strv_contains((const char *[]){"MPI_Init", "MPI_Init_thread", "MPI_Finalize", NULL}, key.name))
      return CATEGORY_startup;
    return catalog_category_of_role((enum call_role)variant);
  case LABEL_stall:
    return CATEGORY_recorder;
  case LABEL_hold:
    return CATEGORY_hold;
  case LABEL_link:
    return variant == MODEL_MESSAGE || variant == MODEL_NAMED_LINK ? CATEGORY_message
           : variant == MODEL_HAND_OVER                            ? CATEGORY_lock
                                                                   : CATEGORY_system;
  case LABEL_region:
    if (variant)
      return variant;
    return index->trace->imported ? catalog_named_category(index->catalog, key.name) : catalog_tint(key.name);
  default:
    return catalog_tint(key.name);
  }
}

static struct label *obtain(struct index *index, struct label_key key, uint32_t variant,
                            struct record *record) {
  struct label *label = catalog_find(index->catalog, key);
  if (!label)
    label = catalog_add(index->catalog, key, choose_category(index, key, variant), variant);
  record->label = label->id;
  return label;
}

static uint32_t number_text(struct index *index, const char *text) {
  if (!text || !*text)
    return 0;
  uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(index->text_numbers, text));
  if (number || index->texts->len == INDEX_MAX_TEXTS)
    return number;
  char *kept = (char *)index_keep_string(index, text);
  g_hash_table_insert(index->text_numbers, kept, GUINT_TO_POINTER(index->texts->len));
  g_ptr_array_add(index->texts, kept);
  return index->texts->len - 1;
}

static void describe_call(const struct model_call *call, struct record *record) {
  enum call_role role = call->function->role;
  const struct model_traffic *traffic = call->received.messages ? &call->received
                                        : call->sent.messages   ? &call->sent
                                        : call->posted.messages ? &call->posted
                                                                : NULL;
  record->bytes = call->is_collective ? call->collective.sent_bytes : call->sent.bytes + call->received.bytes;
  if (catalog_category_of_role(role) == CATEGORY_message)
    record->object = traffic ? index_pack_peer(traffic->peer, traffic->tag) : 0;
  else if (call->is_collective)
    record->object = call->collective.communicator;
  else if (role == ROLE_thread_join)
    record->object = call->argument;
  else
    record->object = call->condition ? call->condition : call->object;
}

struct label *labelling_state(struct index *index, const struct model_state *state, struct record *record) {
  *record = (struct record){.is_unfinished = state->is_unfinished, .event = state->event};
  struct label_key key = {.site = state->site};
  uint32_t variant = 0;
  switch (state->kind) {
  case MODEL_CALL:
    key.kind = LABEL_call;
    key.name = state->call.function->name;
    variant = state->call.function->role;
    describe_call(&state->call, record);
    break;
  case MODEL_TRANSFER:
    key.kind = LABEL_stall;
    key.name = "memory transfer";
    record->object = state->transfer.address;
    break;
  case MODEL_HOLD:
    key.kind = LABEL_hold;
    key.name = state->hold.is_shared ? "lock held for reading" : "lock held";
    record->object = state->hold.object;
    break;
  case MODEL_CONSTRUCT:
    key.kind = LABEL_construct;
    key.name = construct_names[state->construct.kind];
    break;
  case MODEL_NAMED:
  case MODEL_ASIDE:
    key.kind = LABEL_region;
    key.name = state->named.label->name;
    // The sites of these are only where they start, and must not be charged with their time.
    if (g_str_equal(state->named.label->category, "critical-path")) {
      key.site = index->trace->sites->pdata[0];
      variant = CATEGORY_critical;
    } else if (g_str_equal(state->named.label->category, "iteration")) {
      key.site = index->trace->sites->pdata[0];
      variant = catalog_tint(key.name);
    }
    record->object = index_pack_text(number_text(index, state->named.text), false);
    break;
  default:
    key.kind = LABEL_function;
    key.name = state->site->function;
  }
  return obtain(index, key, variant, record);
}

struct label *labelling_instant(struct index *index, const struct model_instant *instant,
                                struct record *record) {
  bool is_mark = instant->kind == MODEL_MARK;
  const char *name = is_mark                        ? instant->label->name
                     : instant->kind == MODEL_POLLS ? "failed polls"
                                                    : "signal";
  *record = (struct record){
      .event = instant->event,
      .object = index_pack_text(number_text(index, instant->text), !is_mark || instant->has_value),
      .bytes = instant->value};
  return obtain(index, (struct label_key){name, instant->site, LABEL_mark}, instant->kind, record);
}

struct label *labelling_link(struct index *index, const struct model_link *link, struct record *record) {
  *record = (struct record){.object = link->kind == MODEL_HAND_OVER ? link->object : (uint64_t)link->tag,
                            .bytes = link->bytes};
  const char *name = link->label ? link->label->name : link_names[link->kind];
  return obtain(index, (struct label_key){name, link->from.site, LABEL_link}, link->kind, record);
}
