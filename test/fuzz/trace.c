// The trace reader and the model. The target frames, compresses and checksums the input's events itself,
// after a true description of the kinds, so that mutations reach what lies behind those checks.
#include "runtime/log/codec.h"
#include "test/fuzz/support.h"
#include "test/fuzz/trace_input.h"
#include "viewer-export/trace/composer.h"

#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum { MAX_SLOTS = 4 };

struct rank {
  GByteArray *files[INPUT_FILES];
  uint32_t sequences[UINT8_MAX + 1];
};

// A log's header and its first frame.
static GBytes *describe(void) {
  g_autoptr(GError) error = NULL;
  struct bytes empty = composer_text("");
  composer_close(composer_open(
      ".", &(struct event_process){.ranks = INPUT_RANKS, empty, .host = empty, empty, .cpu_features = empty},
      0, &error));
  char *contents = NULL;
  gsize size = 0;
  g_assert(!error && g_file_get_contents("rank-0.log", &contents, &size, NULL) && unlink("rank-0.log") == 0);
  return g_bytes_new_take(contents, size - sizeof(struct log_frame));
}

static void count_events(struct log_frame *frame, const uint8_t *events) {
  static struct codec_lists lists;
  struct decoder decoder = {events, events + frame->raw_size, .lists = &lists};
  union event_fields fields;
  for (uint64_t kind, time; decoder.next < decoder.end && codec_decode_head(&decoder, &kind, &time);) {
    frame->first_time = frame->event_count++ ? frame->first_time : time;
    frame->last_time = time;
    if (!codec_decode_fields(&decoder, kind, &fields))
      break;
  }
}

static void add_frame(GByteArray *file, struct log_frame frame, struct input_piece piece,
                      const uint8_t *events) {
  static ZSTD_CCtx *compressor;
  static uint8_t packed[ZSTD_COMPRESSBOUND(UINT16_MAX)];
  if (!compressor) {
    compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  }
  size_t size = events ? ZSTD_compress2(compressor, packed, sizeof packed, events, frame.raw_size) : 0;
  frame.magic = LOG_FRAME_MAGIC;
  frame.packed_size = (uint32_t)size;
  ((uint8_t *)&frame)[piece.damage_offset % sizeof frame] ^= piece.damage;
  frame.checksum = codec_checksum(&frame, offsetof(struct log_frame, checksum));
  g_byte_array_append(g_byte_array_append(file, (void *)&frame, sizeof frame), packed, (guint)size);
}

static void add_slot(GByteArray *file, struct log_frame frame, struct input_piece piece,
                     const uint8_t *events) {
  if (file->len == MAX_SLOTS * LOG_SLOT_SIZE)
    return;
  g_autofree struct log_slot *slot = g_new0(struct log_slot, 1);
  slot->stream = frame.stream;
  slot->summary_count = frame.summary_count;
  slot->committed = (uint64_t)frame.sequence << 32 | frame.raw_size;
  memcpy(slot->events, events, frame.raw_size);
  ((uint8_t *)slot)[piece.damage_offset % offsetof(struct log_slot, events)] ^= piece.damage;
  g_byte_array_append(file, (void *)slot, sizeof *slot);
}

static void add_piece(struct rank *rank, struct input_piece piece, const uint8_t *events,
                      GBytes *description) {
  enum input_file kind = piece.file % INPUT_FILES;
  const enum input_file needed[] = {INPUT_LOG, kind};
  for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
    if (rank->files[needed[i]])
      continue;
    gsize size;
    const uint8_t *start = g_bytes_get_data(description, &size);
    size_t sizes[INPUT_FILES] = {size, sizeof(struct log_header), sizeof(struct log_header), 0};
    rank->files[needed[i]] = g_byte_array_append(g_byte_array_new(), start, (guint)sizes[needed[i]]);
  }
  struct log_frame frame = {.stream = piece.stream,
                            .sequence =
                                rank->sequences[piece.stream]++ + (piece.stream == LOG_PROCESS_STREAM),
                            .raw_size = piece.size,
                            .summary_count = piece.summary_count};
  count_events(&frame, events);
  (kind == INPUT_LIVE ? add_slot : add_frame)(rank->files[kind], frame, piece, events);
}

static void write_rank(const struct rank *rank, unsigned number, uint8_t options) {
  g_autofree char *log = g_strdup_printf(TRACE_LOG_FILE, number);
  g_autofree char *older_tail = g_strdup_printf(TRACE_OLDER_TAIL_FILE, number);
  g_autofree char *tail = g_strdup_printf(TRACE_TAIL_FILE, number);
  g_autofree char *live = g_strdup_printf(TRACE_LIVE_FILE, number);
  const char *names[INPUT_FILES] = {log, older_tail, tail, live};
  if (rank->files[INPUT_LOG] && options & INPUT_IS_CLOSED)
    add_frame(rank->files[INPUT_LOG], (struct log_frame){.stream = LOG_CLOSING_STREAM},
              (struct input_piece){0}, NULL);
  for (enum input_file kind = 0; kind < INPUT_FILES; kind++) {
    g_autoptr(GByteArray) file = rank->files[kind];
    if (file)
      support_write_file(names[kind], file->data,
                         file->len - (options & INPUT_IS_CUT ? MIN(file->len, options / 2U) : 0));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static GBytes *description;
  support_start();
  if (!description)
    description = describe();
  struct support_input input = {data, data + size};
  uint8_t options = support_byte(&input);
  struct rank ranks[INPUT_RANKS] = {0};
  for (struct input_piece piece; (size_t)(input.end - input.next) >= sizeof piece; input.next += piece.size) {
    memcpy(&piece, input.next, sizeof piece);
    input.next += sizeof piece;
    piece.size = (uint16_t)MIN(piece.size, input.end - input.next);
    add_piece(&ranks[piece.rank % INPUT_RANKS], piece, input.next, description);
  }
  for (unsigned rank = 0; rank < INPUT_RANKS; rank++)
    write_rank(&ranks[rank], rank, options);
  g_autoptr(GError) error = NULL;
  g_assert(composer_start_job(".", &error));
  support_read_trace(".", options & INPUT_IN_ANY_ORDER);
  return 0;
}
