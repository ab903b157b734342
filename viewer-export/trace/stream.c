#include "viewer-export/trace/stream.h"

#include "viewer-export/trace/schema.h"
#include "viewer-export/trace/timebase.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// Zeros, for quick_stream.h, which may look at one for each field of an event that is cut short.
enum { FRAME_PADDING = 2 * TRACE_MAX_FIELDS };

struct stream stream_start(const struct trace_process *process, const struct trace_thread *thread) {
  const struct stream_index *index =
      thread ? thread->index : g_hash_table_lookup(process->log->streams, store_key(LOG_PROCESS_STREAM));
  return (struct stream){process, thread, process->clock, process->log->native_kinds, .index = index};
}

void stream_finish(struct stream *stream) { g_free(g_steal_pointer(&stream->buffer)); }

static const struct frame_reference *frame_at(const struct stream *stream, guint number) {
  return &g_array_index(stream->index->frames, struct frame_reference, number);
}

void stream_skip_frames(struct stream *stream) {
  while (stream->next_frame < stream->index->frames->len &&
         !frame_at(stream, stream->next_frame)->slot_events)
    stream->next_frame++;
  stream->next_index = stream->index->event_count;
}

static const char *path_of(const struct stream *stream, const struct frame_reference *frame) {
  const struct process_log *log = stream->process->log;
  return frame->tail ? frame->tail->path : frame->slot_events ? log->live_path : log->log_path;
}

bool stream_refuse_event(const struct stream *stream, const char *flaw, GError **error) {
  const struct frame_reference *frame = frame_at(stream, stream->next_frame - 1);
  g_autofree char *owner =
      stream->thread ? g_strdup_printf("thread %u", stream->thread->number) : g_strdup("the process stream");
  return store_corrupt(error, path_of(stream, frame), frame->offset, "event %" PRIu64 " of %s %s",
                       stream->next_index, owner, flaw);
}

// The log is opened for each frame, so that a job of any size needs one descriptor.
static GBytes *read_payload(const struct stream *stream, const struct frame_reference *frame,
                            GError **error) {
  uint64_t offset = frame->offset + sizeof(struct log_frame);
  if (frame->tail)
    return g_bytes_new_from_bytes(frame->tail->contents, offset, frame->packed_size);
  int file = open(path_of(stream, frame), O_RDONLY | O_CLOEXEC);
  uint8_t *packed = g_malloc(frame->packed_size);
  ssize_t size = file < 0 ? -1 : pread(file, packed, frame->packed_size, (off_t)offset);
  if (size < 0)
    store_unreadable(error, path_of(stream, frame));
  if (file >= 0)
    close(file);
  if (size >= 0)
    return g_bytes_new_take(packed, (size_t)size);
  g_free(packed);
  return NULL;
}

static bool unpack_frame(struct stream *stream, const struct frame_reference *frame, GError **error) {
  const char *path = path_of(stream, frame);
  g_autoptr(GBytes) packed = read_payload(stream, frame, error);
  if (!packed)
    return false;
  stream->buffer = g_malloc(frame->raw_size + FRAME_PADDING);
  memset(stream->buffer + frame->raw_size, 0, FRAME_PADDING);
  size_t size =
      ZSTD_decompressDCtx(stream->process->trace->store->decompressor, stream->buffer, frame->raw_size,
                          g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
  if (ZSTD_isError(size))
    return store_corrupt(error, path, frame->offset, "the frame does not decompress (%s)",
                         ZSTD_getErrorName(size));
  return size == frame->raw_size ||
         store_corrupt(error, path, frame->offset, "the frame is shorter than its header says");
}

// False if the next event is malformed. Zeros would pass for a description, which no caller expects.
static bool skip_event(const struct stream *stream, struct decoder *decoder) {
  static struct codec_lists lists;
  decoder->lists = &lists;
  uint64_t number = 0;
  uint64_t time = 0;
  const struct trace_kind *kind = codec_decode_head(decoder, &number, &time) && number != EVENT_describe_event
                                      ? schema_find(stream->process->log->kinds, number)
                                      : NULL;
  union trace_value value;
  for (size_t i = 0; kind && i < kind->field_count; i++)
    if (!codec_decode_field(decoder, kind->fields[i].type, &value))
      return false;
  return kind;
}

static enum stream_state load_next_frame(struct stream *stream, GError **error) {
  stream_finish(stream);
  const struct frame_reference *done = stream->decoder.end ? frame_at(stream, stream->next_frame - 1) : NULL;
  if (done && !done->slot_events && done->event_count != stream->events_in_frame) {
    store_corrupt(error, path_of(stream, done), done->offset,
                  "the frame holds %u events, but its header says %u", stream->events_in_frame,
                  done->event_count);
    return STREAM_FAILED;
  }
  stream->decoder = (struct decoder){0};
  if (!stream->index || stream->next_frame == stream->index->frames->len)
    return STREAM_ENDED;

  const struct frame_reference *frame = frame_at(stream, stream->next_frame++);
  if (!frame->slot_events && !unpack_frame(stream, frame, error))
    return STREAM_FAILED;
  stream->decoder.next = frame->slot_events ? frame->slot_events : stream->buffer;
  stream->decoder.end = stream->decoder.next + frame->raw_size;
  for (stream->events_in_frame = 0;
       stream->events_in_frame < frame->repeated_count && stream->decoder.next != stream->decoder.end;
       stream->events_in_frame++)
    if (!skip_event(stream, &stream->decoder)) {
      stream_refuse_event(stream, "follows a malformed summary", error);
      return STREAM_FAILED;
    }
  return STREAM_READY;
}

// Over a network file system, the slot of a running process may show its new size before its new events.
static bool is_at_torn_event(const struct stream *stream) {
  if (!stream->process->is_running || !frame_at(stream, stream->next_frame - 1)->slot_events)
    return false;
  struct decoder trial = stream->decoder;
  return !skip_event(stream, &trial);
}

enum stream_state stream_advance(struct stream *stream, GError **error) {
  while (stream->decoder.next == stream->decoder.end) {
    enum stream_state state = load_next_frame(stream, error);
    if (state != STREAM_READY)
      return state;
  }
  if (is_at_torn_event(stream))
    return STREAM_ENDED;
  uint64_t recorded = 0;
  stream->event_start = stream->decoder.next;
  if (!codec_decode_head(&stream->decoder, &stream->next_kind, &recorded)) {
    stream_refuse_event(stream, "is malformed", error);
    return STREAM_FAILED;
  }
  // Users rely on a stream's times never falling.
  uint64_t time = timebase_convert(stream->clock, recorded);
  stream->next_time = MAX(stream->next_time, time);
  return STREAM_READY;
}

static size_t value_size(enum field_type type) {
  bool is_sequence = type == FIELD_TEXT || type == FIELD_BYTES || type == FIELD_LIST || type == FIELD_EDGES;
  return is_sequence ? sizeof(union trace_value) : sizeof(uint64_t);
}

bool stream_decode(struct stream *stream, struct stream_output *output, GError **error) {
  const struct trace_kind *kind = schema_find(stream->process->log->kinds, stream->next_kind);
  if (!kind)
    return stream_refuse_event(stream, "is of a kind that the log does not describe", error);

  struct trace_event *event = &output->event;
  memset(&event->as, 0, sizeof event->as);
  stream->decoder.lists = &output->lists;
  for (size_t i = 0; i < kind->field_count; i++) {
    const struct trace_field *field = &kind->fields[i];
    if (!codec_decode_field(&stream->decoder, field->type, &event->values[i]))
      return stream_refuse_event(stream, "is malformed", error);
    if (field->offset >= 0)
      memcpy((char *)&event->as + field->offset, &event->values[i], value_size(field->type));
  }
  event->process = stream->process;
  event->thread = stream->thread;
  event->index = stream->next_index++;
  event->time = stream->next_time;
  event->size = (uint32_t)(stream->decoder.next - stream->event_start);
  event->kind = kind->known_as;
  event->description = kind;
  stream->events_in_frame++;
  return true;
}

enum stream_state stream_resume(struct stream *stream, struct stream_output *output, GError **error) {
  uint64_t wanted = stream->next_index;
  stream_finish(stream);
  *stream = stream_start(stream->process, stream->thread);
  for (; stream->index && stream->next_frame < stream->index->frames->len; stream->next_frame++) {
    const struct frame_reference *frame = frame_at(stream, stream->next_frame);
    uint64_t end = stream->next_index + frame->event_count - frame->repeated_count;
    if (frame->slot_events || end > wanted)
      break;
    stream->next_index = end;
  }
  enum stream_state state = STREAM_READY;
  while ((state = stream_advance(stream, error)) == STREAM_READY && stream->next_index < wanted)
    if (!stream_decode(stream, output, error))
      return STREAM_FAILED;
  stream->next_index = wanted;
  return state;
}
