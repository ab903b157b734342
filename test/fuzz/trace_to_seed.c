// usage: trace-to-seed TRACE > SEED
// Writes the start of a trace as an input of fuzz-trace.
#include "runtime/log/codec.h"
#include "test/fuzz/trace_input.h"
#include "viewer-export/trace/cursor.h"

#include <stdio.h>

enum { PIECE_SIZE = 200, MAX_PIECES = 12 };

static void write_piece(struct input_piece piece, const uint8_t *events) {
  if (piece.size &&
      (fwrite(&piece, sizeof piece, 1, stdout) != 1 || fwrite(events, piece.size, 1, stdout) != 1))
    g_error("cannot write the seed");
}

static void write_stream(const struct trace_process *process, const struct trace_thread *thread) {
  static uint8_t events[LOG_SLOT_SIZE];
  struct input_piece piece = {(uint8_t)process->rank, .stream = thread ? (uint8_t)(thread->number + 1) : 0};
  struct codec_state state = {0};
  struct trace_cursor *cursor = trace_cursor_open(process, thread);
  int pieces = 0;
  for (const struct trace_event *event; pieces < MAX_PIECES && (event = trace_cursor_next(cursor, NULL));) {
    if (event->kind <= EVENT_describe_field || event->kind == EVENT_variable || event->kind == EVENT_module)
      continue;
    piece.size =
        (uint16_t)(codec_encode(&state, events + piece.size, event->kind, event->time, &event->as) - events);
    if (piece.size >= PIECE_SIZE) {
      write_piece(piece, events);
      pieces++;
      piece.size = 0;
      state = (struct codec_state){0};
    }
  }
  write_piece(piece, events);
  trace_cursor_close(cursor);
}

int main(int argc, char **argv) {
  struct trace *trace = argc == 2 ? trace_open(argv[1], NULL) : NULL;
  if (!trace)
    g_error("usage: trace-to-seed TRACE > SEED");
  putchar(INPUT_IS_CLOSED);
  for (guint i = 0; i < MIN(trace->processes->len, INPUT_RANKS); i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    write_stream(process, NULL);
    for (guint j = 0; j < process->threads->len; j++)
      write_stream(process, process->threads->pdata[j]);
  }
  trace_close(trace);
}
