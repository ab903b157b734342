// A helper's stream goes to a file in memory, which is emptied after each round.
#include "viewer-export/export/parts.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void become_helper(void *context) {
  struct part *part = context;
  part->totals = (struct part_totals){0};
  if (part->records) {
    sorter_become_helper(part->records);
    return;
  }
  close(part->stream->descriptor);
  part->stream->descriptor = memfd_create("partrace-part", MFD_CLOEXEC);
  part->stream->cursor = part->stream->buffer;
  part->stream->flushed = 0;
}

static void pack_stream(struct output *stream, GByteArray *out) {
  output_flush(stream);
  guint start = out->len;
  size_t size = *stream->error ? 0 : stream->flushed;
  g_byte_array_set_size(out, start + (guint)size);
  if (size && (pread(stream->descriptor, out->data + start, size, 0) != (ssize_t)size ||
               lseek(stream->descriptor, 0, SEEK_SET) != 0))
    g_set_error(stream->error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot pass on a part of the export: %s",
                g_strerror(errno));
  stream->flushed = 0;
}

static void pack(void *context, GByteArray *out, bool is_last G_GNUC_UNUSED) {
  struct part *part = context;
  g_byte_array_append(out, (const uint8_t *)&part->totals, sizeof part->totals);
  part->totals = (struct part_totals){0};
  if (part->records)
    sorter_pack(part->records, out);
  else
    pack_stream(part->stream, out);
}

static void unpack(void *context, const uint8_t *data, size_t size, bool is_last G_GNUC_UNUSED) {
  struct part *part = context;
  struct part_totals totals;
  memcpy(&totals, data, sizeof totals);
  part->totals.left_out += totals.left_out;
  part->totals.end = MAX(part->totals.end, totals.end);
  if (part->records)
    sorter_unpack(part->records, data + sizeof totals, size - sizeof totals);
  else
    output_bytes(part->stream, (const char *)data + sizeof totals, size - sizeof totals);
}

void part_read(struct part *part, const struct model_sink *sink) {
  struct model_sink shared = *sink;
  shared.work = "exporting";
  shared.pack = pack;
  shared.unpack = unpack;
  shared.become_helper = become_helper;
  shared.pack_context = part;
  model_read(part->model, &shared, part->error);
}

struct part_totals parts_append(struct model *model, const struct export_format *format,
                                struct output *output) {
  struct part part = {model, .stream = output, .error = output->error};
  format->encode(&part);
  return part.totals;
}

struct part_totals parts_sort(struct model *model, const struct export_format *format, struct sorter *records,
                              GError **error) {
  struct part part = {model, .records = records, .error = error};
  format->encode(&part);
  return part.totals;
}

void parts_help(struct model *model, const struct export_format *format, GError **error) {
  if (format->is_sorted)
    parts_sort(model, format, sorter_new("", error), error);
  else if (format->encode)
    parts_append(model, format, output_open("/dev/null", error));
}
