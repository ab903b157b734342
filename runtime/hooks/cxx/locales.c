// Locales. Their releases are ordered. Their caches, which the library fills on whichever thread first
// formats something, are filled beforehand: compiled code reads some of them, and filling others allocates.
#include "runtime/hooks/cxx/locales.h"

#include "runtime/hooks/cxx/library.h"
#include "runtime/hooks/cxx/stream_state.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/order/thread.h"

// The classic locale counts no references.
static _Atomic(struct locale_body *) classic;

static bool is_counted(const struct locale *locale) { return classic && locale->body != classic; }

// std::ctype<char>.
struct character_facet {
  void *unused[7];
  char has_widening_table;
};

// std::ostreambuf_iterator.
struct sink {
  void *buffer;
  bool has_failed;
};

typedef struct sink format_number(const void *facet, struct sink sink, struct stream_state *state, int fill,
                                  long value);

#define FORMAT_NUMBER(type)                                                                                  \
  LIBRARY(format_number, "_ZNKSt7num_putI" type "St19ostreambuf_iteratorI" type "St11char_traitsI" type      \
                         "EEE13_M_insert_intIlEES3_S3_RSt8ios_base" type "T_")

static void fill_caches(const struct locale *locale) {
  struct character_facet *facet = LIBRARY(struct character_facet * (const struct locale *),
                                          "_ZSt9use_facetISt5ctypeIcEERKT_RKSt6locale")(locale);
  if (!facet->has_widening_table) {
    LIBRARY(void(void *), "_ZNKSt5ctypeIcE13_M_widen_initEv")(facet);
    LIBRARY(void(void *), "_ZNKSt5ctypeIcE14_M_narrow_initEv")(facet);
  }
  // A sink that has failed takes nothing, and these functions do not use their facet.
  struct stream_state state = {.locale = *locale};
  FORMAT_NUMBER("c")(NULL, (struct sink){.has_failed = true}, &state, ' ', 0);
  FORMAT_NUMBER("w")(NULL, (struct sink){.has_failed = true}, &state, ' ', 0);
}

void locales_prepare(void) {
  if (classic)
    return;
  const struct locale *locale = LIBRARY(const struct locale *(void), "_ZNSt6locale7classicEv")();
  fill_caches(locale);
  classic = locale->body;
}

extern __attribute__((weak, visibility("default"))) const struct locale *
linked_classic(void) __asm__("_ZNSt6locale7classicEv");

__attribute__((constructor(101))) static void prepare_if_linked(void) {
  if (linked_classic && library_is_shared())
    locales_prepare();
}

// The program's own facets run meanwhile, and may come here again.
static void prepare_for_use(const struct locale *locale) {
  static struct futex_lock lock;
  static RUNTIME_TLS bool is_holder;
  if (!is_counted(locale) || is_holder || !thread_self || mode_get() == MODE_OFF)
    return;
  futex_lock_acquire(&lock);
  is_holder = true;
  fill_caches(locale);
  is_holder = false;
  futex_lock_release(&lock);
}

LIBRARY_WRAPPER(void *, make_global, "_ZNSt6locale6globalERKS_",
                (struct locale * old, const struct locale *locale)) {
  prepare_for_use(locale);
  return HIDDEN(make_global)(old, locale);
}

LIBRARY_WRAPPER(void *, imbue, "_ZNSt8ios_base5imbueERKSt6locale",
                (struct locale * old, struct stream_state *state, const struct locale *locale)) {
  prepare_for_use(locale);
  return HIDDEN(imbue)(old, state, locale);
}

LIBRARY_WRAPPER(void, destroy_locale, "_ZNSt6localeD1Ev", (struct locale * locale)) {
  if (!is_counted(locale) || !library_release_if_shared(&locale->body->references, 1))
    HIDDEN(destroy_locale)(locale);
}
LIBRARY_ALIAS(destroy_locale, "_ZNSt6localeD1Ev", "_ZNSt6localeD2Ev")

LIBRARY_WRAPPER(void *, assign_locale, "_ZNSt6localeaSERKS_",
                (struct locale * locale, const struct locale *other)) {
  struct locale old = *locale;
  bool is_retained = is_counted(&old) && library_retain_if_shared(&old.body->references, 1);
  HIDDEN(assign_locale)(locale, other);
  if (is_retained)
    destroy_locale(&old);
  return locale;
}
