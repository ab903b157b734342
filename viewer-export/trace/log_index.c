// A running process moves events from slots to frames, never back. So the slots are copied first: whatever
// leaves them meanwhile is found in the log, and the slot is then stale by its sequence number.
#include "viewer-export/trace/log_index.h"

#include "runtime/log/codec.h"
#include "viewer-export/trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct slot_header {
  uint32_t stream;
  uint32_t summary_count;
  uint32_t size;
  uint32_t sequence;
};
_Static_assert(sizeof(struct slot_header) == offsetof(struct log_slot, events), "the start of a log_slot");

enum { SLOT_CAPACITY = LOG_SLOT_SIZE - sizeof(struct slot_header) };

struct slot_copy {
  struct slot_header header;
  uint64_t offset;
  uint8_t *events; // null if the file does not hold as many as the header says
};

struct log_file {
  const char *path;
  int descriptor;
  uint64_t size;
  const struct tail_file *tail; // null for the log itself
};

static bool read_at(int file, void *buffer, size_t size, uint64_t offset) {
  return pread(file, buffer, size, (off_t)offset) == (ssize_t)size;
}

static void clear_slot_copy(void *copy) { g_free(((struct slot_copy *)copy)->events); }

static int compare_slot_copies(const void *left, const void *right) {
  uint32_t a = ((const struct slot_copy *)left)->header.sequence;
  uint32_t b = ((const struct slot_copy *)right)->header.sequence;
  return (a > b) - (a < b);
}

// Last to first, so that the process stream's slot defines every site and call that the others name.
static void copy_slots(int file, GArray *copies) {
  struct stat status = {0};
  fstat(file, &status);
  for (off_t count = MIN((status.st_size + LOG_SLOT_SIZE - 1) / LOG_SLOT_SIZE, LOG_MAX_LANES + 1); count > 0;
       count--) {
    struct slot_copy copy = {.offset = (uint64_t)(count - 1) * LOG_SLOT_SIZE};
    if (!read_at(file, &copy.header, sizeof copy.header, copy.offset))
      continue;
    uint32_t size = copy.header.size;
    g_autofree uint8_t *events = size <= SLOT_CAPACITY ? g_malloc(size) : NULL;
    bool is_whole = events && read_at(file, events, size, copy.offset + sizeof copy.header);

    struct slot_header after;
    if (!read_at(file, &after, sizeof after, copy.offset) || after.stream != copy.header.stream ||
        after.sequence != copy.header.sequence || after.size < size)
      continue;
    copy.events = is_whole ? g_steal_pointer(&events) : NULL;
    g_array_append_val(copies, copy);
  }
  g_array_sort(copies, compare_slot_copies);
}

static void clear_frame_reference(void *frame) { g_free(((struct frame_reference *)frame)->slot_events); }

static void free_stream_index(void *index) {
  g_array_unref(((struct stream_index *)index)->frames);
  g_free(index);
}

static uint32_t next_sequence(const struct process_log *log, uint32_t stream) {
  const struct stream_index *index = g_hash_table_lookup(log->streams, store_key(stream));
  return index ? index->next_sequence : 0;
}

static struct stream_index *append_frame(struct trace_process *process, uint32_t stream, uint32_t sequence,
                                         struct frame_reference frame) {
  struct process_log *log = process->log;
  struct stream_index *index = g_hash_table_lookup(log->streams, store_key(stream));
  if (!index) {
    index = g_new0(struct stream_index, 1);
    index->frames = g_array_new(false, false, sizeof frame);
    g_array_set_clear_func(index->frames, clear_frame_reference);
    g_hash_table_insert(log->streams, store_key(stream), index);
  }
  if (sequence != index->next_sequence) {
    process->has_gap = true;
    frame.repeated_count = 0;
  }
  index->next_sequence = sequence + 1;
  if (!frame.slot_events)
    index->event_count += frame.event_count - frame.repeated_count;
  g_array_append_val(index->frames, frame);
  return index;
}

static bool adopt_slots(struct trace_process *process, GArray *copies, GError **error) {
  for (guint i = 0; i < copies->len; i++) {
    struct slot_copy *copy = &g_array_index(copies, struct slot_copy, i);
    struct slot_header header = copy->header;
    if (header.size > SLOT_CAPACITY)
      return store_corrupt(error, process->log->live_path, copy->offset,
                           "the slot holds more than fits in it");
    uint32_t expected = next_sequence(process->log, header.stream);
    if (header.stream >= LOG_CLOSING_STREAM || header.sequence < expected)
      continue;
    if ((header.sequence > expected && !header.summary_count) || (header.size && !copy->events))
      process->completeness = TRACE_CUT_OFF;
    else if (header.size)
      append_frame(process, header.stream, header.sequence,
                   (struct frame_reference){.offset = copy->offset,
                                            .slot_events = g_steal_pointer(&copy->events),
                                            .raw_size = header.size,
                                            .repeated_count = header.summary_count});
  }
  return true;
}

// A file system can show a file's new size before its contents.
static bool is_blank_from(const struct log_file *file, uint64_t offset) {
  static const char zeros[4096];
  char block[sizeof zeros];
  for (; offset < file->size; offset += sizeof block) {
    size_t size = MIN(sizeof block, file->size - offset);
    if (!read_at(file->descriptor, block, size, offset) || memcmp(block, zeros, size) != 0)
      return false;
  }
  return true;
}

static bool check_log_header(const struct log_file *file, GError **error) {
  struct log_header header;
  if (file->size < sizeof header)
    return true;
  if (!read_at(file->descriptor, &header, sizeof header, 0))
    return store_unreadable(error, file->path);
  if (memcmp(header.magic, LOG_MAGIC, sizeof header.magic) != 0)
    return store_corrupt(error, file->path, 0, "it does not start with \"" LOG_MAGIC "\"");
  // The version comes first, since a later one may place the checksum elsewhere.
  if (header.version > LOG_VERSION) {
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_TOO_NEW,
                "%s is too new: it has format version %u, and this partrace reads up to version %d",
                file->path, header.version, LOG_VERSION);
    return false;
  }
  if (header.checksum != codec_checksum(&header, offsetof(struct log_header, checksum)))
    return store_corrupt(error, file->path, 0, "the log header's checksum is wrong");
  return true;
}

// Null if the header is sound.
static const char *frame_header_flaw(const struct process_log *log, const struct log_frame *frame) {
  if (frame->magic != LOG_FRAME_MAGIC)
    return "no frame starts here";
  if (frame->checksum != codec_checksum(frame, offsetof(struct log_frame, checksum)))
    return "the frame header's checksum is wrong";
  if (frame->stream == LOG_CLOSING_STREAM)
    return NULL;
  if (frame->stream > LOG_CLOSING_STREAM)
    return "the frame's stream number is out of range";
  if (frame->raw_size > LOG_SLOT_SIZE || frame->packed_size > ZSTD_COMPRESSBOUND(LOG_SLOT_SIZE))
    return "the frame is larger than the format allows";
  if (frame->summary_count > frame->event_count)
    return "the frame's summary has more events than the frame";
  if (frame->sequence != next_sequence(log, frame->stream) && !frame->summary_count)
    return "the frame is out of sequence";
  return NULL;
}

static bool index_frames(struct trace_process *process, const struct log_file *file, GError **error) {
  struct log_frame frame;
  for (uint64_t offset = sizeof(struct log_header); offset + sizeof frame <= file->size;
       offset += sizeof frame + frame.packed_size) {
    if (!read_at(file->descriptor, &frame, sizeof frame, offset))
      return store_unreadable(error, file->path);
    const char *flaw = frame_header_flaw(process->log, &frame);
    if (flaw)
      return is_blank_from(file, offset) || store_corrupt(error, file->path, offset, "%s", flaw);
    if (frame.stream == LOG_CLOSING_STREAM) {
      process->completeness = TRACE_CLOSED;
      break;
    }
    if (offset + sizeof frame + frame.packed_size > file->size)
      break;

    // A running process may have replaced the tail's files between our looks at them.
    if (frame.sequence < next_sequence(process->log, frame.stream))
      continue;

    struct stream_index *index =
        append_frame(process, frame.stream, frame.sequence,
                     (struct frame_reference){.offset = offset,
                                              .tail = file->tail,
                                              .raw_size = frame.raw_size,
                                              .packed_size = frame.packed_size,
                                              .event_count = frame.event_count,
                                              .repeated_count = frame.summary_count});
    index->last_time = MAX(index->last_time, frame.last_time);
  }
  return true;
}

static bool index_log_file(struct trace_process *process, GError **error) {
  struct log_file file = {.path = process->log->log_path};
  file.descriptor = open(file.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file.descriptor < 0)
    return store_unreadable(error, file.path);
  file.size = (uint64_t)MAX(0, lseek(file.descriptor, 0, SEEK_END));
  bool is_sound = check_log_header(&file, error) && index_frames(process, &file, error);
  close(file.descriptor);
  return is_sound;
}

static bool index_tail_file(struct trace_process *process, struct tail_file *tail, int descriptor,
                            GError **error) {
  if (descriptor < 0)
    return true;
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(descriptor, false, NULL);
  if (!mapped)
    return store_unreadable(error, tail->path);
  tail->contents = g_mapped_file_get_bytes(mapped);
  struct log_file file = {tail->path, descriptor, g_bytes_get_size(tail->contents), tail};
  return check_log_header(&file, error) && index_frames(process, &file, error);
}

// The newer file is opened first, so that a running process cannot move frames past both looks.
static bool index_tail(struct trace_process *process, GError **error) {
  struct tail_file *tails = process->log->tails;
  int newer = open(tails[1].path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  int older = open(tails[0].path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool is_sound =
      index_tail_file(process, &tails[0], older, error) && index_tail_file(process, &tails[1], newer, error);
  if (older >= 0)
    close(older);
  if (newer >= 0)
    close(newer);
  return is_sound;
}

bool log_index_build(struct trace_process *process, GError **error) {
  struct process_log *log = process->log;
  log->streams = g_hash_table_new_full(NULL, NULL, NULL, free_stream_index);
  g_autoptr(GArray) slots = g_array_new(false, false, sizeof(struct slot_copy));
  g_array_set_clear_func(slots, clear_slot_copy);

  bool holds_live_file = folder_rank_is_running(process->trace->folder, process->rank);
  process->completeness = TRACE_CUT_OFF;
  int live = open(log->live_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (live >= 0) {
    process->completeness = holds_live_file ? TRACE_RUNNING : TRACE_KILLED;
    copy_slots(live, slots);
    close(live);
  } else if (errno != ENOENT) {
    return store_unreadable(error, log->live_path);
  }

  if (!index_log_file(process, error) || !index_tail(process, error))
    return false;
  if (process->completeness == TRACE_CLOSED)
    return true;
  process->is_running = holds_live_file;
  return adopt_slots(process, slots, error);
}
