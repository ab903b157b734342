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

void courier_read(struct courier *courier, struct model *model, struct model_sink sink, GError **error) {
  sink.context = courier;
  sink.takes_internal_calls = true;
  sink.takes_any_order = true;
  model_read(model, &sink, error);
  courier->finish(courier);
}
