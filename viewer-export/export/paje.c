// Pajé. Lines are sorted by time. Each worker defines a type or value at its first use; the definitions sort
// to the front, where those with equal keys are written once.
#include "viewer-export/export/caption.h"
#include "viewer-export/export/parts.h"

// A line has at most five texts.
enum { MAX_TEXT = 680, NANOSECONDS = 1000000000 };

static const char header[] = "# Written by partrace " PCLANG_VERSION "\n"
#define FIELD(name, type) "% " #name " " #type "\n"
#define RECORD(name, number, fields) "%EventDef Paje" #name " " #number "\n" fields "%EndEventDef\n"
#include "viewer-export/export/paje.def"
#undef RECORD
#undef FIELD
                             "0 P 0 Process\n0 T P Thread\n1 S T Activity\n2 N P Notice\n";

enum record_kind {
#define RECORD(name, number, fields) PAJE_##name = number,
#include "viewer-export/export/paje.def"
#undef RECORD
};

// The order of lines with one time.
enum turn { TURN_CREATION, TURN_STATE, TURN_BESIDE, TURN_POINT, TURN_LINK, TURN_DESTRUCTION };

struct paje {
  struct part *part;
  GHashTable *defined; // hashes
};

struct line {
  struct sorter *records;
  sorter_key key;
  char *cursor;
};

static void put_word(struct line *line, const char *word) {
  *line->cursor = ' ';
  line->cursor = stpcpy(line->cursor + 1, word);
}

static void put_alias(struct line *line, const char *prefix, uint64_t number) {
  put_word(line, prefix);
  line->cursor = digits_decimal(line->cursor, number);
}

// The format has no escapes, and no empty string.
static void append_text(struct line *line, const char *text) {
  char *start = line->cursor;
  line->cursor = caption_clip(start, *text ? text : "-", MAX_TEXT);
  for (char *letter = start; letter < line->cursor; letter++)
    if (*letter == '"')
      *letter = '\'';
    else if (g_ascii_iscntrl(*letter))
      *letter = ' ';
}

static void put_text(struct line *line, const char *text) {
  put_word(line, "\"");
  append_text(line, text);
  *line->cursor++ = '"';
}

static void put_time(struct line *line, uint64_t time) {
  put_alias(line, "", time / NANOSECONDS);
  char *point = line->cursor;
  line->cursor = digits_decimal(point, NANOSECONDS + time % NANOSECONDS);
  *point = '.';
}

static struct line begin_line(struct sorter *records, enum record_kind kind, uint64_t time, enum turn turn,
                              uint64_t tie) {
  struct line line = {records, ((sorter_key)time + 1) << 64 | (uint64_t)turn << 60 | (tie << 4 >> 4),
                      digits_decimal(sorter_reserve(records), kind)};
  put_time(&line, time);
  return line;
}

static void end_line(struct line *line) {
  *line->cursor++ = '\n';
  sorter_add(line->records, line->key, line->cursor);
}

static uint64_t hash_text(const char *text, const char *end) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (; text < end; text++)
    hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
  return hash >> 1;
}

static void put_colour(struct line *line, uint64_t hash) {
  for (int part = 0; part < 3; part++, hash /= 65521) {
    put_word(line, part ? "0." : "\"0.");
    line->cursor = digits_decimal(line->cursor, 25 + hash % 70);
  }
  *line->cursor++ = '"';
}

// A type's alias is a hash of its definition, since names are the user's and may be anything. Returns it.
static uint64_t define_type(struct paje *paje, enum record_kind kind, const char *parents, const char *name) {
  char text[SORTER_MAX_RECORD];
  struct line draft = {.cursor = digits_decimal(text, kind)};
  const char *rest = draft.cursor;
  put_word(&draft, parents);
  put_text(&draft, name);
  uint64_t hash = hash_text(text, draft.cursor);
  if (g_hash_table_add(paje->defined, GSIZE_TO_POINTER(hash))) {
    struct sorter *records = paje->part->records;
    struct line line = {records, hash, digits_decimal(sorter_reserve(records), kind)};
    put_alias(&line, "y", hash);
    line.cursor = mempcpy(line.cursor, rest, (size_t)(draft.cursor - rest));
    if (kind == PAJE_DefineVariableType)
      put_colour(&line, hash);
    end_line(&line);
  }
  return hash;
}

// Gives an activity its colour.
static void define_value(struct paje *paje, const char *name) {
  if (!g_hash_table_add(paje->defined, (void *)name))
    return;
  struct sorter *records = paje->part->records;
  char *start = sorter_reserve(records);
  struct line line = {records, .cursor = digits_decimal(start, PAJE_DefineEntityValue)};
  put_word(&line, "S");
  put_text(&line, name);
  line.key = hash_text(start, line.cursor);
  put_colour(&line, (uint64_t)line.key);
  end_line(&line);
}

static void put_details(struct line *line, const struct caption *caption) {
  put_word(line, "\"");
  const char *start = line->cursor;
  for (const struct detail *detail = caption->details; detail < caption->details + caption->detail_count;
       detail++) {
    enum detail_type type = detail_descriptions[detail->key].type;
    if (detail->key == DETAIL_function)
      continue;
    if (line->cursor > start)
      *line->cursor++ = ' ';
    line->cursor = stpcpy(stpcpy(line->cursor, detail_descriptions[detail->key].key), "=");
    if (type == VALUE_TEXT)
      append_text(line, detail->text);
    else if (type == VALUE_ADDRESS)
      line->cursor = digits_hexadecimal(line->cursor, detail->number);
    else
      line->cursor = digits_signed(line->cursor, (int64_t)detail->number);
  }
  line->cursor = stpcpy(line->cursor, line->cursor > start ? "\"" : "-\"");
}

static void put_caption(struct line *line, const struct caption *caption) {
  put_text(line, caption->name);
  put_text(line, caption->site->file);
  put_alias(line, "", caption->site->line);
  put_text(line, caption->site->function);
  put_text(line, caption->category);
  put_details(line, caption);
}

static struct line begin_thread_line(const struct paje *paje, enum record_kind kind, uint64_t time,
                                     enum turn turn, uint64_t type, const struct model_thread *thread) {
  struct part *part = paje->part;
  part->totals.end = MAX(part->totals.end, time);
  struct line line = begin_line(part->records, kind, time, turn, type + thread->index);
  if (type)
    put_alias(&line, "y", type);
  else
    put_word(&line, kind == PAJE_DestroyContainer ? "T" : "S");
  put_alias(&line, "t", thread->index);
  return line;
}

static uint64_t define_track(struct paje *paje, const struct model_state *state) {
  if (state->kind == MODEL_ASIDE)
    return define_type(paje, PAJE_DefineStateType, "T", state->named.track->name);
  char name[sizeof "Held lock " + DIGITS_MAX];
  *digits_decimal(stpcpy(name, "Held lock "), (uint64_t)state->hold.slot + 1) = '\0';
  return define_type(paje, PAJE_DefineStateType, "T", name);
}

static void write_state(void *context, const struct model_state *state) {
  struct paje *paje = context;
  if (state->kind == MODEL_LIFE) {
    struct line line =
        begin_thread_line(paje, PAJE_DestroyContainer, state->end, TURN_DESTRUCTION, 0, state->thread);
    end_line(&line);
    return;
  }
  struct caption caption;
  caption_state(&caption, state);
  uint64_t type = state->kind == MODEL_HOLD || state->kind == MODEL_ASIDE ? define_track(paje, state) : 0;
  if (!type)
    define_value(paje, caption.name);
  enum turn turn = type ? TURN_BESIDE : TURN_STATE;
  struct line line = begin_thread_line(paje, PAJE_PushState, state->begin, turn, type, state->thread);
  put_caption(&line, &caption);
  end_line(&line);
  line = begin_thread_line(paje, PAJE_PopState, state->end, turn, type, state->thread);
  end_line(&line);
}

// Joins a message's details if an earlier call posted its receive. A link has no other place for that.
static void add_posting(struct line *line, const struct model_link *link) {
  if (link->kind != MODEL_MESSAGE || link->to.since >= link->to.entered)
    return;
  line->cursor--;
  put_alias(line, "posted_before=", link->to.time - link->to.since);
  *line->cursor++ = '"';
}

static void write_link(void *context, const struct model_link *link) {
  struct paje *paje = context;
  struct caption caption;
  caption_link_end(&caption, link, false);
  uint64_t type = define_type(paje, PAJE_DefineLinkType, "0 T T", caption.category);
  uint64_t id = caption_link_id(link);
  for (int is_arrival = 0; is_arrival < 2; is_arrival++) {
    const struct model_point *point = is_arrival ? &link->to : &link->from;
    struct line line = begin_line(paje->part->records, is_arrival ? PAJE_EndLink : PAJE_StartLink,
                                  point->time, TURN_LINK, id);
    put_alias(&line, "y", type);
    put_alias(&line, "0 t", point->thread->index);
    put_text(&line, link->kind == MODEL_NAMED_LINK ? caption.name : caption.category);
    put_alias(&line, "k", id);
    if (!is_arrival) {
      put_alias(&line, "", link->bytes);
      put_details(&line, &caption);
      add_posting(&line, link);
    }
    end_line(&line);
  }
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct caption caption;
  caption_instant(&caption, instant);
  uint64_t type = define_type(context, PAJE_DefineEventType, "T", caption.category);
  struct line line =
      begin_thread_line(context, PAJE_NewEvent, instant->time, TURN_POINT, type, instant->thread);
  put_caption(&line, &caption);
  end_line(&line);
}

static struct line begin_process_line(struct part *part, enum record_kind kind, uint64_t time, uint64_t tie) {
  part->totals.end = MAX(part->totals.end, time);
  return begin_line(part->records, kind, time, TURN_POINT, tie);
}

static void write_notice(void *context, const struct model_notice *notice) {
  struct caption caption;
  caption_notice(&caption, notice);
  uint32_t rank = notice->process->rank;
  struct line line = begin_process_line(((struct paje *)context)->part, PAJE_NewEvent, notice->time, rank);
  put_alias(&line, "N p", rank);
  put_caption(&line, &caption);
  end_line(&line);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct paje *paje = context;
  g_autofree char *with_unit =
      *counter->label->unit ? g_strdup_printf("%s [%s]", counter->name, counter->label->unit) : NULL;
  uint64_t type = define_type(paje, PAJE_DefineVariableType, counter->thread ? "T" : "P",
                              with_unit ? with_unit : counter->name);
  uint32_t owner = counter->thread ? counter->thread->index : counter->process->rank;
  struct line line = begin_process_line(paje->part, PAJE_SetVariable, counter->time, type + owner);
  put_alias(&line, "y", type);
  put_alias(&line, counter->thread ? "t" : "p", owner);
  put_word(&line, "");
  line.cursor = digits_real(line.cursor, counter->value);
  end_line(&line);
}

static void encode_paje(struct part *part) {
  struct paje paje = {part, g_hash_table_new(NULL, NULL)};
  part_read(part, &(struct model_sink){&paje, write_state, write_link, write_instant, write_notice,
                                       write_counter, .takes_any_order = true});
  g_hash_table_unref(paje.defined);
}

// Processes come first among the lines of their time, and last.
static void add_containers(const struct model *model, struct sorter *records, uint64_t end) {
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    g_autofree char *name = model_process_name(process);
    struct line line = begin_line(records, PAJE_CreateContainer, model->filter.from, TURN_CREATION, 0);
    put_alias(&line, "p", process->rank);
    put_word(&line, "P 0");
    put_text(&line, name);
    end_line(&line);
    line = begin_line(records, PAJE_DestroyContainer, end, TURN_DESTRUCTION, UINT64_MAX);
    put_alias(&line, "P p", process->rank);
    end_line(&line);
  }
  for (const struct model_thread *thread = model->threads; thread < model->threads + model->thread_count;
       thread++) {
    uint64_t start = MAX(thread->recorded->first_time, model->filter.from);
    if (start > MIN(end, model->filter.to))
      continue;
    g_autofree char *own_name = model_thread_name(thread->recorded);
    g_autofree char *name = g_strdup_printf("rank %u %s", thread->rank, own_name);
    struct line line = begin_line(records, PAJE_CreateContainer, start, TURN_CREATION, 0);
    put_alias(&line, "t", thread->index);
    put_alias(&line, "T p", thread->rank);
    put_text(&line, name);
    end_line(&line);
  }
}

static bool write_paje(struct model *model, const char *path, GError **error) {
  struct output *output = output_open(path, error);
  g_autofree char *folder = output_scratch_folder(output);
  struct sorter *records = sorter_new(folder, error);
  struct part_totals totals = parts_sort(model, &paje_format, records, error);
  add_containers(model, records, MAX(totals.end, model->filter.from));
  output_text(output, header);
  sorter_key last = 0;
  for (const struct sorter_record *record; (record = sorter_next(records));) {
    if (record->key != last || record->key >> 64)
      output_bytes(output, record->bytes, record->size);
    last = record->key;
  }
  sorter_free(records);
  return output_commit(&output, 1);
}

const struct export_format paje_format = {"paje", "", write_paje, encode_paje, .is_sorted = true};
