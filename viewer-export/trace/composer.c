#include "viewer-export/trace/composer.h"

#include "runtime/log/encoder.h"

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

enum { CAPACITY = sizeof((struct log_slot *)NULL)->events, COMPRESSION_LEVEL = 1 };

struct draft {
  struct log_frame frame;
  struct codec_state state;
  uint8_t *events;
  size_t room;
};

struct composer {
  char *path;
  GError **error;
  GTree *drafts;        // struct draft by stream
  struct draft *recent; // may be null
  GHashTable *numbers;  // by a text that tells definitions apart
};

static void write_file(const char *path, const char *mode, const void *data, size_t size, GError **error) {
  if (*error)
    return;
  FILE *file = fopen(path, mode);
  bool is_written = file && fwrite(data, 1, size, file) == size;
  if ((file && fclose(file) != 0) || !is_written)
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s", path,
                g_strerror(errno));
}

bool composer_start_job(const char *folder, GError **error) {
  g_autofree char *path = g_build_filename(folder, TRACE_JOB_FILE, NULL);
  g_autofree char *line = g_strdup_printf(TRACE_JOB_PREFIX "%08x%08x\n", g_random_int(), g_random_int());
  write_file(path, "wxe", line, strlen(line), error);
  return !*error;
}

static void write_frame(const struct composer *composer, struct log_frame frame, const uint8_t *events) {
  size_t bound = ZSTD_compressBound(frame.raw_size);
  g_autofree uint8_t *bytes = g_malloc(sizeof frame + bound);
  if (frame.raw_size) {
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(compressor, bytes + sizeof frame, bound, events, frame.raw_size);
    ZSTD_freeCCtx(compressor);
    if (ZSTD_isError(size))
      g_error("cannot compress: %s", ZSTD_getErrorName(size));
    frame.packed_size = (uint32_t)size;
  }
  frame.magic = LOG_FRAME_MAGIC;
  frame.checksum = codec_checksum(&frame, offsetof(struct log_frame, checksum));
  memcpy(bytes, &frame, sizeof frame);
  write_file(composer->path, "ae", bytes, sizeof frame + frame.packed_size, composer->error);
}

static void write_draft(const struct composer *composer, struct draft *draft) {
  if (!draft->frame.event_count)
    return;
  write_frame(composer, draft->frame, draft->events);
  g_free(draft->events);
  *draft = (struct draft){.frame = {.stream = draft->frame.stream,
                                    draft->frame.sequence + 1,
                                    .last_time = draft->frame.last_time}};
}

static struct draft *obtain_draft(struct composer *composer, int64_t thread) {
  uint32_t stream = (uint32_t)(thread + 1);
  if (composer->recent && composer->recent->frame.stream == stream)
    return composer->recent;
  struct draft *draft = g_tree_lookup(composer->drafts, &stream);
  if (!draft) {
    draft = g_new0(struct draft, 1);
    draft->frame.stream = stream;
    g_tree_insert(composer->drafts, &draft->frame.stream, draft);
  }
  return composer->recent = draft;
}

// Counts an event of at most this size, at the frame's new last time.
static struct draft *make_room(struct composer *composer, int64_t thread, uint64_t time, size_t bound) {
  struct draft *draft = obtain_draft(composer, thread);
  struct log_frame *frame = &draft->frame;
  if (frame->raw_size + bound > CAPACITY)
    write_draft(composer, draft);
  if (frame->raw_size + bound > draft->room || !draft->events) {
    draft->room = MAX(bound, MIN(CAPACITY, 2 * (frame->raw_size + bound)));
    draft->events = g_realloc(draft->events, draft->room);
  }
  frame->last_time = MAX(frame->last_time, time);
  if (!frame->event_count++)
    frame->first_time = frame->last_time;
  return draft;
}

void composer_add(struct composer *composer, int64_t thread, uint64_t time, enum event_kind kind,
                  const void *fields) {
  size_t bound = codec_size_bound(kind, fields);
  g_assert(bound <= CAPACITY);
  struct draft *draft = make_room(composer, thread, time, bound);
  struct log_frame *frame = &draft->frame;
  uint8_t *end = codec_encode(&draft->state, draft->events + frame->raw_size, kind, frame->last_time, fields);
  frame->raw_size = (uint32_t)(end - draft->events);
}

void composer_add_described(struct composer *composer, int64_t thread, uint64_t time, uint64_t number,
                            const struct trace_kind *kind, const union trace_value *values) {
  size_t bound = (size_t)2 * VARINT_MAX;
  for (size_t i = 0; i < kind->field_count; i++)
    bound += field_size_bound(kind->fields[i].type, &values[i]);
  struct draft *draft = make_room(composer, thread, time, bound);
  uint8_t *out = put_varint(draft->events + draft->frame.raw_size, number);
  out = put_varint(out, draft->frame.last_time - draft->state.time);
  draft->state.time = draft->frame.last_time;
  for (size_t i = 0; i < kind->field_count; i++)
    out = put_field(&draft->state, out, kind->fields[i].type, &values[i]);
  draft->frame.raw_size = (uint32_t)(out - draft->events);
}

void composer_flush(struct composer *composer, int64_t thread) {
  write_draft(composer, obtain_draft(composer, thread));
}

struct bytes composer_text(const char *text) { return (struct bytes){text, strnlen(text, LOG_MAX_BYTES)}; }

// Takes the key. Returns whether the number is new.
static bool assign_number(const struct composer *composer, char *key, uint64_t *number) {
  uint64_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(composer->numbers, key));
  *number = known ? known : g_hash_table_size(composer->numbers) + 1;
  return g_hash_table_insert(composer->numbers, key, GSIZE_TO_POINTER(*number));
}

uint64_t composer_site(struct composer *composer, const char *file, uint32_t line, const char *function,
                       uint32_t kind) {
  uint64_t site;
  char *key = g_strdup_printf("site %u %u %zu %s%s", line, kind, strlen(file), file, function);
  if (assign_number(composer, key, &site))
    COMPOSE(composer, COMPOSER_PROCESS, 0, site, site, composer_text(file), line,
            .function = composer_text(function), .kind = kind);
  return site;
}

uint64_t composer_call(struct composer *composer, const char *name, enum call_role role) {
  uint64_t call;
  if (assign_number(composer, g_strdup_printf("call %u %s", role, name), &call))
    COMPOSE(composer, COMPOSER_PROCESS, 0, describe_call, call, composer_text(name),
            .role = composer_text(role_names[role]));
  return call;
}

uint64_t composer_label(struct composer *composer, const char *name, const char *category, const char *unit) {
  uint64_t label;
  char *key = g_strdup_printf("label %zu %zu %s%s%s", strlen(name), strlen(category), name, category, unit);
  if (assign_number(composer, key, &label))
    COMPOSE(composer, COMPOSER_PROCESS, 0, label, label, composer_text(name), composer_text(category),
            .unit = composer_text(unit));
  return label;
}

static void describe_events(struct composer *composer, uint64_t time) {
  for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
    const struct event_description *event = event_describe(kind);
    COMPOSE(composer, COMPOSER_PROCESS, time, describe_event, kind, composer_text(event->name),
            .description = composer_text(event->description));
    for (size_t i = 0; i < event->field_count; i++)
      COMPOSE(composer, COMPOSER_PROCESS, time, describe_field, kind, event->fields[i].type,
              composer_text(event->fields[i].name),
              .description = composer_text(event->fields[i].description));
  }
}

static int compare_streams(const void *left, const void *right, void *unused G_GNUC_UNUSED) {
  uint32_t a = *(const uint32_t *)left;
  uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

struct composer *composer_open_bare(const char *folder, uint32_t rank, GError **error) {
  struct composer *composer = g_new(struct composer, 1);
  *composer = (struct composer){g_strdup_printf("%s/" TRACE_LOG_FILE, folder, rank), error,
                                g_tree_new_full(compare_streams, NULL, NULL, g_free),
                                .numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  struct log_header header = {.version = LOG_VERSION};
  memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
  header.checksum = codec_checksum(&header, offsetof(struct log_header, checksum));
  write_file(composer->path, "wxe", &header, sizeof header, error);
  return composer;
}

struct composer *composer_open(const char *folder, const struct event_process *process, uint64_t time,
                               GError **error) {
  struct composer *composer = composer_open_bare(folder, (uint32_t)process->rank, error);
  describe_events(composer, time);
  composer_add(composer, COMPOSER_PROCESS, time, EVENT_process, process);
  return composer;
}

static bool finish(struct composer *composer, bool is_closed) {
  for (GTreeNode *node = g_tree_node_first(composer->drafts); node; node = g_tree_node_next(node))
    write_draft(composer, g_tree_node_value(node));
  if (is_closed)
    write_frame(composer, (struct log_frame){.stream = LOG_CLOSING_STREAM}, NULL);
  bool is_whole = !*composer->error;
  g_tree_unref(composer->drafts);
  g_hash_table_unref(composer->numbers);
  g_free(composer->path);
  g_free(composer);
  return is_whole;
}

bool composer_close(struct composer *composer) { return finish(composer, true); }
bool composer_break_off(struct composer *composer) { return finish(composer, false); }
