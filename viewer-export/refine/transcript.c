#include "viewer-export/refine/transcript.h"

// The number of kinds if there is none.
static guint find_number(const struct trace_process *process, enum event_kind wanted) {
  const GPtrArray *kinds = process->log->kinds;
  guint number = 0;
  for (; number < kinds->len; number++)
    if (kinds->pdata[number] && ((const struct trace_kind *)kinds->pdata[number])->known_as == wanted)
      break;
  return number;
}

bool transcript_has_kind(const struct trace_process *process, enum event_kind kind) {
  return find_number(process, kind) < process->log->kinds->len;
}

static int64_t thread_of(const struct transcript *transcript) {
  return transcript->stream.thread ? (int64_t)transcript->stream.thread->number : COMPOSER_PROCESS;
}

struct transcript *transcript_open(struct composer *composer, const struct trace_process *process,
                                   const struct trace_thread *thread, GError **error) {
  struct transcript *transcript = g_new0(struct transcript, 1);
  transcript->composer = composer;
  transcript->error = error;
  transcript->stream = stream_start(process, thread);
  return transcript;
}

void transcript_close(struct transcript *transcript) {
  composer_flush(transcript->composer, thread_of(transcript));
  stream_finish(&transcript->stream);
  g_free(transcript);
}

const struct trace_event *transcript_read(struct transcript *transcript) {
  struct stream *stream = &transcript->stream;
  if (*transcript->error || stream_advance(stream, transcript->error) != STREAM_READY ||
      !stream_decode(stream, &transcript->output, transcript->error))
    return NULL;
  transcript->time = stream->decoder.state.time;
  return &transcript->output.event;
}

void transcript_copy(struct transcript *transcript) {
  const struct trace_event *event = &transcript->output.event;
  composer_add_described(transcript->composer, thread_of(transcript), transcript->time,
                         transcript->stream.next_kind, event->description, event->values);
}

void transcript_add(struct transcript *transcript, uint64_t time, enum event_kind kind, const void *fields) {
  const struct trace_process *process = transcript->stream.process;
  if (!transcript->numbers[kind])
    transcript->numbers[kind] = find_number(process, kind);
  guint number = transcript->numbers[kind];
  if (number == process->log->kinds->len)
    return;
  const struct trace_kind *description = process->log->kinds->pdata[number];
  union trace_value values[TRACE_MAX_FIELDS];
  for (size_t i = 0; i < description->field_count; i++) {
    const struct trace_field *field = &description->fields[i];
    values[i] = (union trace_value){.bytes = {NULL, 0}};
    if (field->offset >= 0)
      memcpy(&values[i], (const char *)fields + field->offset,
             field->type == FIELD_TEXT ? sizeof(struct bytes) : sizeof(uint64_t));
  }
  composer_add_described(transcript->composer, thread_of(transcript), time, number, description, values);
}
