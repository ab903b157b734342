#include "viewer-export/viewer/index/digest.h"

static size_t stretch_end(const struct record *records, size_t count, size_t first, uint64_t scale) {
  uint64_t limit = records[first].begin + scale;
  size_t end = first + 1;
  while (end < count && records[end].end <= limit)
    end++;
  return end;
}

static bool leaves_few(const struct record *records, size_t count, uint64_t scale) {
  size_t first = 0;
  for (size_t stretches = 0; first < count && stretches < DIGEST_MAX_STRETCHES; stretches++)
    first = stretch_end(records, count, first, scale);
  return first == count;
}

// Any two stretches in a row are longer than the scale, which gives the first guess.
uint64_t digest_choose_scale(const struct record *records, size_t count, uint64_t least) {
  uint64_t span = records[count - 1].end - records[0].begin;
  uint64_t scale = MAX(least, span / (DIGEST_MAX_STRETCHES / 2 - 1) + 1);
  for (uint64_t finer = 0; (finer = scale / 3 * 2) > least && leaves_few(records, count, finer);)
    scale = finer;
  return scale;
}

// `out` may be `records`.
static size_t sum_stretch(struct record *out, const struct record *records, size_t count,
                          const struct catalog *catalog) {
  uint64_t present = 0;
  uint64_t times[CATALOG_MAX_CATEGORIES];
  uint64_t labels[CATALOG_MAX_CATEGORIES];
  for (const struct record *record = records; record != records + count; record++) {
    uint32_t category = record->is_digest ? record->category % CATALOG_MAX_CATEGORIES
                                          : catalog_label(catalog, record->label)->category;
    if (!(present >> category & 1))
      times[category] = labels[category] = 0;
    present |= (uint64_t)1 << category;
    times[category] += record->is_digest ? record->time : record->end - record->begin;
    labels[category] |= record->is_digest ? record->labels : record_label_bit(record->label);
  }
  struct record digest = {records[0].begin, records[count - 1].end, .is_digest = true};
  size_t made = 0;
  for (; present; present &= present - 1) {
    digest.category = (uint32_t)__builtin_ctzll(present);
    digest.time = times[digest.category];
    digest.labels = labels[digest.category];
    out[made++] = digest;
  }
  return made;
}

size_t digest_states(struct record *records, size_t count, uint64_t scale, const struct catalog *catalog) {
  size_t made = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = stretch_end(records, count, first, scale);
    if (end == first + 1)
      records[made++] = records[first];
    else
      made += sum_stretch(&records[made], &records[first], end - first, catalog);
  }
  return made;
}

size_t digest_values(struct record *records, size_t count, uint64_t scale) {
  size_t made = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = stretch_end(records, count, first, scale);
    struct record extremes = records[first];
    for (size_t i = first + 1; i < end; i++) {
      extremes.is_digest = true;
      extremes.end = records[i].end;
      extremes.least = MIN(extremes.least, records[i].least);
      extremes.most = MAX(extremes.most, records[i].most);
    }
    records[made++] = extremes;
  }
  return made;
}
