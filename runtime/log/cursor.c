#include "runtime/log/cursor.h"

#include "runtime/log/codec.h"
#include "runtime/os/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

struct file_view {
  const uint8_t *data;
  size_t size;
};

// Frames are numbered from 1, and each stream's form a list.
struct frame_entry {
  size_t offset;
  size_t next;
};

struct stream_entry {
  size_t first_frame;
  size_t last_frame;
  uint32_t frame_count;
  const struct log_slot *slot;
};

struct cursor {
  size_t next_frame;
  const struct log_slot *next_slot;
  struct decoder decoder;
  struct event event;
  struct codec_lists lists;
  uint8_t events[LOG_SLOT_SIZE];
  ZSTD_DCtx *decompressor;
  _Alignas(64) uint8_t workspace[];
};

static struct file_view log_file, live_file;
static struct frame_entry *frames;
static struct stream_entry *streams;
static uint32_t stream_count;
static bool is_whole;

static struct file_view view_file(const char *path) {
  struct file_view view = {0};
  struct stat status = {0};
  int descriptor = os_open(path, O_RDONLY);
  if (descriptor < 0)
    return view;
  OS_CALL(fstat, descriptor, &status);
  view.data = os_map_file(descriptor, 0, (size_t)status.st_size, false);
  view.size = view.data ? (size_t)status.st_size : 0;
  OS_CALL(close, descriptor);
  return view;
}

// False at the end, or at a frame that was cut short. `partrace replay` has verified the checksums.
static bool read_frame(size_t offset, struct log_frame *frame) {
  if (offset + sizeof *frame > log_file.size)
    return false;
  memcpy(frame, log_file.data + offset, sizeof *frame);
  return frame->magic == LOG_FRAME_MAGIC && offset + sizeof *frame + frame->packed_size <= log_file.size;
}

static const struct log_slot *slot_at(size_t index) {
  return (const struct log_slot *)live_file.data + index;
}
static uint32_t slot_size(const struct log_slot *slot) { return (uint32_t)slot->committed; }

static void include_stream(uint32_t stream) {
  if (stream >= stream_count)
    stream_count = stream + 1;
}

static bool allocate_index(void) {
  size_t frame_count = 0;
  struct log_frame frame;
  for (size_t at = sizeof(struct log_header); read_frame(at, &frame);
       at += sizeof frame + frame.packed_size) {
    frame_count++;
    if (frame.stream != LOG_CLOSING_STREAM)
      include_stream(frame.stream);
  }
  for (size_t i = 0; i < live_file.size / LOG_SLOT_SIZE; i++)
    include_stream(slot_at(i)->stream);
  frames = os_map((frame_count + 1) * sizeof *frames);
  streams = os_map(stream_count * sizeof *streams);
  return frames && streams;
}

// Returns whether the log is closed.
static bool index_frames(void) {
  size_t number = 0;
  struct log_frame frame;
  for (size_t at = sizeof(struct log_header); read_frame(at, &frame);
       at += sizeof frame + frame.packed_size) {
    if (frame.stream == LOG_CLOSING_STREAM)
      return true;
    struct stream_entry *stream = &streams[frame.stream];
    frames[++number].offset = at;
    *(stream->frame_count++ ? &frames[stream->last_frame].next : &stream->first_frame) = number;
    stream->last_frame = number;
  }
  return false;
}

// Returns whether every slot follows its stream's frames without a gap.
static bool index_slots(void) {
  bool has_gap = false;
  for (size_t i = 0; i < live_file.size / LOG_SLOT_SIZE; i++) {
    const struct log_slot *slot = slot_at(i);
    struct stream_entry *stream = &streams[slot->stream];
    uint32_t sequence = (uint32_t)(slot->committed >> 32);
    has_gap |= sequence > stream->frame_count;
    if (sequence == stream->frame_count && !slot->summary_count && slot_size(slot) &&
        slot_size(slot) <= sizeof slot->events)
      stream->slot = slot;
  }
  return !has_gap;
}

bool cursor_load_log(const char *folder, uint32_t rank) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" TRACE_LIVE_FILE, folder, rank);
  live_file = view_file(path);
  (void)snprintf(path, sizeof path, "%s/" TRACE_LOG_FILE, folder, rank);
  log_file = view_file(path);
  if (!log_file.data || !allocate_index())
    return false;
  is_whole = index_frames() || (live_file.data && index_slots());
  return true;
}

bool cursor_log_is_whole(void) { return is_whole; }
uint32_t cursor_stream_count(void) { return stream_count; }

bool cursor_stream_has_events(uint32_t stream) {
  return stream < stream_count && (streams[stream].frame_count || streams[stream].slot);
}

static size_t cursor_size(void) { return sizeof(struct cursor) + ZSTD_estimateDCtxSize(); }

static _Noreturn void fail(const char *cause) {
  os_message("cannot replay: %s", cause);
  os_exit(STATUS_BAD_TRACE);
}

struct cursor *cursor_open(uint32_t stream) {
  struct cursor *cursor = os_map(cursor_size());
  if (!cursor)
    fail("out of memory");
  cursor->decompressor = ZSTD_initStaticDCtx(cursor->workspace, ZSTD_estimateDCtxSize());
  if (stream < stream_count) {
    cursor->next_frame = streams[stream].first_frame;
    cursor->next_slot = streams[stream].slot;
  }
  return cursor;
}

void cursor_close(struct cursor *cursor) { os_unmap(cursor, cursor_size()); }

bool cursor_is_at_end(const struct cursor *cursor) {
  return cursor->decoder.next == cursor->decoder.end && !cursor->next_frame && !cursor->next_slot;
}

static bool load_next_frame(struct cursor *cursor) {
  const uint8_t *events = cursor->events;
  size_t size = 0;
  struct log_frame frame;
  if (cursor->next_frame && read_frame(frames[cursor->next_frame].offset, &frame)) {
    const uint8_t *packed = log_file.data + frames[cursor->next_frame].offset + sizeof frame;
    size =
        ZSTD_decompressDCtx(cursor->decompressor, cursor->events, LOG_SLOT_SIZE, packed, frame.packed_size);
    if (ZSTD_isError(size))
      fail("a frame of the log is corrupt");
    cursor->next_frame = frames[cursor->next_frame].next;
  } else if (cursor->next_slot) {
    events = cursor->next_slot->events;
    size = slot_size(cursor->next_slot);
    cursor->next_slot = NULL;
  }
  cursor->decoder = (struct decoder){.next = events, .end = events + size, .lists = &cursor->lists};
  return size;
}

// The executable that replays is the one that recorded, so its own table describes the log.
const struct event *cursor_next(struct cursor *cursor) {
  if (cursor->decoder.next == cursor->decoder.end && !load_next_frame(cursor))
    return NULL;
  struct event *event = &cursor->event;
  uint64_t kind = 0;
  if (!codec_decode_head(&cursor->decoder, &kind, &event->time) ||
      !codec_decode_fields(&cursor->decoder, kind, &event->as))
    fail("an event of the log is corrupt");
  event->kind = (enum event_kind)kind;
  return event->kind == EVENT_to_tail ? NULL : event;
}
