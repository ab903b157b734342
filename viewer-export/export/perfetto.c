// Perfetto's own format: a run of TracePacket messages on one sequence, which interns all sites at its start.
#include "viewer-export/export/caption.h"
#include "viewer-export/export/perfetto_rules.h"
#include "viewer-export/export/protobuf.h"

// Field numbers and values, message by message.
enum { TRACE_PACKET = 1 };
enum {
  PACKET_TIME = 8,
  PACKET_SEQUENCE = 10,
  PACKET_EVENT,
  PACKET_INTERNED,
  PACKET_FLAGS,
  PACKET_TRACK = 60
};
enum { FLAG_CLEARS_STATE = 1, FLAG_NEEDS_STATE };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { TRACK_ORDER = 12 };
enum { OWNER_PID = 1, OWNER_TID, OWNER_THREAD_NAME = 5, OWNER_PROCESS_NAME };
enum { COUNTER_UNIT_NAME = 6 };
enum { SLICE_CATEGORY_ID = 3, SLICE_ANNOTATION, SLICE_TYPE = 9, SLICE_NAME_ID, SLICE_TRACK };
enum { SLICE_CATEGORY = 22, SLICE_NAME, SLICE_LOCATION_ID = 34, SLICE_VALUE = 44 };
enum { SLICE_FLOW = 47, SLICE_ENDING_FLOW };
enum slice_type { SLICE_BEGIN = 1, SLICE_END, SLICE_INSTANT, SLICE_COUNTER };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME, INTERNED_KEY, INTERNED_LOCATION };
enum { ENTRY_ID = 1, ENTRY_TEXT, LOCATION_FILE = 2, LOCATION_FUNCTION, LOCATION_LINE };
enum { ANNOTATION_KEY_ID = 1, ANNOTATION_FLAG, ANNOTATION_UNSIGNED, ANNOTATION_SIGNED };
enum { ANNOTATION_TEXT = 6, ANNOTATION_ADDRESS };

enum { SEQUENCE = 1, FUNCTION_CATEGORY = 1, MAX_TEXT = LOG_MAX_BYTES, MAX_PACKET = 6 * MAX_TEXT };

// A track's uuid is its kind, the rank or thread index that owns it, and a slot or label.
enum track_kind { OF_PROCESS = 1, OF_THREAD, OF_HOLDS, OF_ASIDES, OF_PROCESS_COUNTER, OF_THREAD_COUNTER };

static uint64_t uuid_of(enum track_kind kind, uint64_t owner, uint64_t number) {
  return number << 35 | owner << 3 | kind;
}

struct perfetto {
  struct part *part;
  struct output *output;
  GHashTable *described; // uuids
};

// A packet that is being written, and the one message in it.
struct packet {
  struct output *output;
  uint8_t *start;
  uint8_t *message;
  uint8_t *cursor;
};

static void put_number(struct packet *packet, unsigned field, uint64_t value) {
  packet->cursor = protobuf_number(packet->cursor, field, value);
}

static uint8_t *open_message(struct packet *packet, unsigned field) {
  return packet->cursor = protobuf_open(packet->cursor, field);
}

static void close_message(struct packet *packet, uint8_t *start) {
  packet->cursor = protobuf_close(start, packet->cursor);
}

static void put_text(struct packet *packet, unsigned field, const char *text) {
  uint8_t *start = protobuf_open(packet->cursor, field);
  packet->cursor = protobuf_close(start, (uint8_t *)caption_clip((char *)start, text, MAX_TEXT));
}

// Only events have a time.
static struct packet begin_packet(struct output *output, unsigned field, unsigned flags, uint64_t time) {
  struct packet packet = {output, .cursor = (uint8_t *)output_reserve(output, MAX_PACKET)};
  packet.start = open_message(&packet, TRACE_PACKET);
  if (field == PACKET_EVENT)
    put_number(&packet, PACKET_TIME, time);
  put_number(&packet, PACKET_SEQUENCE, SEQUENCE);
  if (flags)
    put_number(&packet, PACKET_FLAGS, flags);
  packet.message = open_message(&packet, field);
  return packet;
}

static void end_packet(struct packet *packet) {
  close_message(packet, packet->message);
  close_message(packet, packet->start);
  packet->output->cursor = (char *)packet->cursor;
}

static struct packet begin_event(struct output *output, enum slice_type type, uint64_t track, uint64_t time) {
  struct packet packet = begin_packet(output, PACKET_EVENT, type == SLICE_END ? 0 : FLAG_NEEDS_STATE, time);
  put_number(&packet, SLICE_TYPE, type);
  put_number(&packet, SLICE_TRACK, track);
  return packet;
}

static struct packet begin_track(struct output *output, uint64_t uuid) {
  struct packet packet = begin_packet(output, PACKET_TRACK, 0, 0);
  put_number(&packet, TRACK_UUID, uuid);
  return packet;
}

static void put_detail(struct packet *packet, const struct detail *detail) {
  static const unsigned fields[] = {[VALUE_SIGNED] = ANNOTATION_SIGNED,
                                    [VALUE_UNSIGNED] = ANNOTATION_UNSIGNED,
                                    [VALUE_ADDRESS] = ANNOTATION_ADDRESS,
                                    [VALUE_FLAG] = ANNOTATION_FLAG};
  enum detail_type type = detail_descriptions[detail->key].type;
  uint8_t *annotation = open_message(packet, SLICE_ANNOTATION);
  put_number(packet, ANNOTATION_KEY_ID, detail->key + 1);
  if (type == VALUE_TEXT)
    put_text(packet, ANNOTATION_TEXT, detail->text);
  else
    put_number(packet, fields[type], detail->number);
  close_message(packet, annotation);
}

static void end_with_caption(struct packet *packet, const struct caption *caption) {
  const struct trace_site *site = caption->site;
  if (site->id && caption->name == site->function && g_str_equal(caption->category, "function")) {
    put_number(packet, SLICE_NAME_ID, site->id);
    put_number(packet, SLICE_CATEGORY_ID, FUNCTION_CATEGORY);
  } else {
    put_text(packet, SLICE_NAME, caption->name);
    put_text(packet, SLICE_CATEGORY, caption->category);
  }
  if (site->id)
    put_number(packet, SLICE_LOCATION_ID, site->id);
  for (size_t i = 0; i < caption->detail_count; i++)
    if (caption->details[i].key != DETAIL_function) // the location has it
      put_detail(packet, &caption->details[i]);
  end_packet(packet);
}

static void describe_thread(const struct perfetto *perfetto, const struct model_thread *thread) {
  g_autofree char *name = model_thread_name(thread->recorded);
  struct packet packet = begin_track(perfetto->output, uuid_of(OF_THREAD, thread->index, 0));
  put_number(&packet, TRACK_ORDER, thread->position);
  uint8_t *owner = open_message(&packet, TRACK_THREAD);
  put_number(&packet, OWNER_PID, perfetto_pid(thread->rank));
  put_number(&packet, OWNER_TID, perfetto_tid(perfetto->part->model, thread));
  put_text(&packet, OWNER_THREAD_NAME, name);
  close_message(&packet, owner);
  end_packet(&packet);
}

// Threads outside the filter's times get no track.
static uint64_t find_thread_track(struct perfetto *perfetto, const struct model_state *state) {
  const struct model_thread *thread = state->thread;
  if (state->kind == MODEL_LIFE)
    describe_thread(perfetto, thread);
  if (state->kind != MODEL_HOLD && state->kind != MODEL_ASIDE)
    return uuid_of(OF_THREAD, thread->index, 0);
  uint64_t uuid = state->kind == MODEL_HOLD ? uuid_of(OF_HOLDS, thread->index, state->hold.slot)
                                            : uuid_of(OF_ASIDES, thread->index, state->named.track->id);
  if (g_hash_table_add(perfetto->described, GSIZE_TO_POINTER(uuid))) {
    g_autofree char *name = caption_track(state);
    struct packet packet = begin_track(perfetto->output, uuid);
    put_text(&packet, TRACK_NAME, name);
    put_number(&packet, TRACK_PARENT, uuid_of(OF_PROCESS, thread->rank, 0));
    end_packet(&packet);
  }
  return uuid;
}

static void write_state(void *context, const struct model_state *state) {
  struct perfetto *perfetto = context;
  uint64_t track = find_thread_track(perfetto, state);
  if (state->kind == MODEL_LIFE || perfetto_hides(perfetto->part, state))
    return;
  struct caption caption;
  caption_state(&caption, state);
  struct packet packet = begin_event(perfetto->output, SLICE_BEGIN, track, state->begin);
  end_with_caption(&packet, &caption);
  packet = begin_event(perfetto->output, SLICE_END, track, state->end);
  end_packet(&packet);
}

static void write_link_end(struct output *output, const struct model_link *link, bool is_arrival) {
  const struct model_point *point = is_arrival ? &link->to : &link->from;
  struct caption caption;
  caption_link_end(&caption, link, is_arrival);
  uint64_t id = caption_link_id(link);
  struct packet packet =
      begin_event(output, SLICE_INSTANT, uuid_of(OF_THREAD, point->thread->index, 0), point->time);
  packet.cursor = protobuf_fixed(packet.cursor, is_arrival ? SLICE_ENDING_FLOW : SLICE_FLOW, &id);
  end_with_caption(&packet, &caption);
}

static void write_link(void *context, const struct model_link *link) {
  write_link_end(((struct perfetto *)context)->output, link, false);
  write_link_end(((struct perfetto *)context)->output, link, true);
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct caption caption;
  caption_instant(&caption, instant);
  struct packet packet = begin_event(((struct perfetto *)context)->output, SLICE_INSTANT,
                                     uuid_of(OF_THREAD, instant->thread->index, 0), instant->time);
  end_with_caption(&packet, &caption);
}

static void write_notice(void *context, const struct model_notice *notice) {
  struct caption caption;
  caption_notice(&caption, notice);
  struct packet packet = begin_event(((struct perfetto *)context)->output, SLICE_INSTANT,
                                     uuid_of(OF_PROCESS, notice->process->rank, 0), notice->time);
  end_with_caption(&packet, &caption);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct perfetto *perfetto = context;
  const struct model_thread *thread = counter->thread;
  uint64_t owner = thread ? thread->index : counter->process->rank;
  uint64_t uuid = uuid_of(thread ? OF_THREAD_COUNTER : OF_PROCESS_COUNTER, owner, counter->label->id);
  if (g_hash_table_add(perfetto->described, GSIZE_TO_POINTER(uuid))) {
    if (thread)
      describe_thread(perfetto, thread);
    struct packet track = begin_track(perfetto->output, uuid);
    put_text(&track, TRACK_NAME, counter->name);
    put_number(&track, TRACK_PARENT, uuid_of(thread ? OF_THREAD : OF_PROCESS, owner, 0));
    uint8_t *kind = open_message(&track, TRACK_COUNTER);
    if (*counter->label->unit)
      put_text(&track, COUNTER_UNIT_NAME, counter->label->unit);
    close_message(&track, kind);
    end_packet(&track);
  }
  struct packet packet = begin_event(perfetto->output, SLICE_COUNTER, uuid, counter->time);
  packet.cursor = protobuf_fixed(packet.cursor, SLICE_VALUE, &counter->value);
  end_packet(&packet);
}

static void encode_perfetto(struct part *part) {
  struct perfetto perfetto = {part, part->stream, g_hash_table_new(NULL, NULL)};
  part_read(part, &(struct model_sink){&perfetto, write_state, write_link, write_instant, write_notice,
                                       write_counter, .takes_any_order = true});
  g_hash_table_unref(perfetto.described);
}

static void put_entry(struct packet *packet, unsigned field, uint64_t id, const char *text) {
  uint8_t *entry = open_message(packet, field);
  put_number(packet, ENTRY_ID, id);
  put_text(packet, ENTRY_TEXT, text);
  close_message(packet, entry);
}

static void write_interned(const struct trace *trace, struct output *output) {
  struct packet packet = begin_packet(output, PACKET_INTERNED, FLAG_CLEARS_STATE, 0);
  put_entry(&packet, INTERNED_CATEGORY, FUNCTION_CATEGORY, "function");
  for (size_t key = 0; key < DETAIL_KEYS; key++)
    put_entry(&packet, INTERNED_KEY, key + 1, detail_descriptions[key].key);
  end_packet(&packet);
  for (guint id = 1; id < trace->sites->len; id++) {
    const struct trace_site *site = trace->sites->pdata[id];
    packet = begin_packet(output, PACKET_INTERNED, FLAG_NEEDS_STATE, 0);
    put_entry(&packet, INTERNED_NAME, id, site->function);
    uint8_t *location = open_message(&packet, INTERNED_LOCATION);
    put_number(&packet, ENTRY_ID, id);
    put_text(&packet, LOCATION_FILE, site->file);
    put_text(&packet, LOCATION_FUNCTION, site->function);
    put_number(&packet, LOCATION_LINE, site->line);
    close_message(&packet, location);
    end_packet(&packet);
  }
}

static void describe_processes(const struct model *model, struct output *output) {
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    g_autofree char *name = model_process_name(process);
    struct packet packet = begin_track(output, uuid_of(OF_PROCESS, process->rank, 0));
    put_number(&packet, TRACK_ORDER, process->order);
    uint8_t *owner = open_message(&packet, TRACK_PROCESS);
    put_number(&packet, OWNER_PID, perfetto_pid(process->rank));
    put_text(&packet, OWNER_PROCESS_NAME, name);
    close_message(&packet, owner);
    end_packet(&packet);
  }
}

static bool write_perfetto(struct model *model, const char *path, GError **error) {
  struct output *output = output_open(path, error);
  write_interned(model->trace, output);
  describe_processes(model, output);
  struct part_totals totals = parts_append(model, &perfetto_format, output);
  perfetto_warn(model, totals, output->flushed, "");
  return output_commit(&output, 1);
}

const struct export_format perfetto_format = {"perfetto", "", write_perfetto, .encode = encode_perfetto};
