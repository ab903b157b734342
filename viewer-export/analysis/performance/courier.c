#include "viewer-export/analysis/performance/courier.h"

static size_t padding_after(size_t size) { return -size % _Alignof(struct parcel); }

void courier_send(struct courier *courier, struct parcel parcel) {
  static const struct parcel zeros;
  if (!courier->outbox) {
    courier->take(courier, &parcel);
    return;
  }
  g_byte_array_append(courier->outbox, (const void *)&parcel, sizeof parcel);
  g_byte_array_append(courier->outbox, parcel.contents, parcel.size);
  g_byte_array_append(courier->outbox, (const void *)&zeros, padding_after(parcel.size));
}

static void become_helper(void *context) { ((struct courier *)context)->outbox = g_byte_array_new(); }

static void pack(void *context, GByteArray *out, bool is_last) {
  struct courier *courier = context;
  if (is_last)
    courier->finish(courier);
  g_byte_array_append(out, courier->outbox->data, courier->outbox->len);
  g_byte_array_set_size(courier->outbox, 0);
  if (is_last)
    g_clear_pointer(&courier->outbox, g_byte_array_unref);
}

static void unpack(void *context, const uint8_t *data, size_t size, bool is_last G_GNUC_UNUSED) {
  struct courier *courier = context;
  g_autofree uint8_t *aligned = (uintptr_t)data % _Alignof(struct parcel) ? g_memdup2(data, size) : NULL;
  for (size_t offset = 0; offset < size;) {
    const struct parcel *header = (const void *)((aligned ? aligned : data) + offset);
    courier->take(courier, &(struct parcel){header->kind, header->thread, header + 1, header->size});
    offset += sizeof *header + header->size + padding_after(header->size);
  }
}

void courier_read(struct courier *courier, struct model *model, struct model_sink sink, GError **error) {
  sink.context = courier;
  sink.takes_internal_calls = true;
  sink.become_helper = become_helper;
  sink.pack = pack;
  sink.unpack = unpack;
  model_read(model, &sink, error);
  courier->finish(courier);
}
