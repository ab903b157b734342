// Reads the few options that matter to tracing. As in clang, the last of two opposite options wins.
#include "driver/pclang/request.h"

#include "driver/pclang/fail.h"
#include "driver/pclang/response.h"
#include "viewer-export/spec/file/nearest.h"

#define IS_ONE_OF(text, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, text)

// These take over the allocator and the thread functions, as the runtime does.
static const char *const rival_sanitizers[] = {"address", "hwaddress", "thread",
                                               "memory",  "leak",      "dataflow"};

struct parser {
  struct request request;
  bool sanitizers[G_N_ELEMENTS(rival_sanitizers)];
};

// The options whose value could be mistaken for an option or a library.
static bool takes_value(const char *option) {
  return (g_str_has_prefix(option, "-X") && !strchr(option, '=') && option[2]) ||
         IS_ONE_OF(option, "-o", "-l", "-mllvm", "-MF", "-MT", "-MQ", "-MJ", "-D", "-U", "-I", "-L",
                   "-include", "--output");
}

static void note_library(struct request *request, const char *word) {
  const char *slash = strrchr(word, '/');
  const char *name = slash ? slash + 1 : word;
  if (g_str_has_prefix(word, "-l:"))
    name = word + strlen("-l:");
  else if (word[0] == '-')
    name = "";
  if (g_str_equal(word, "-lmpi") || g_str_equal(name, "libmpi.so") || g_str_has_prefix(name, "libmpi.so."))
    request->mpi_library = g_strdup(word);
}

// `previous` is the linker argument before `word`.
static void note_linker_word(struct request *request, const char *previous, const char *word) {
  if (IS_ONE_OF(word, "-r", "--relocatable"))
    request->is_relocatable = true;
  else if (IS_ONE_OF(word, "-shared", "--shared", "-Bshareable"))
    request->is_shared = true;
  else if (!IS_ONE_OF(previous, "-soname", "--soname", "-h", "-o"))
    note_library(request, word);
}

static void note_linker_list(struct request *request, const char *list) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  for (int i = 0; words[i]; i++)
    note_linker_word(request, i ? words[i - 1] : "", words[i]);
}

static void note_sanitizers(struct parser *parser, const char *option, bool enabled) {
  g_auto(GStrv) names = g_strsplit(strchr(option, '=') + 1, ",", -1);
  const char *const *list = (const char *const *)names;
  for (size_t i = 0; i < G_N_ELEMENTS(rival_sanitizers); i++)
    if (g_strv_contains(list, rival_sanitizers[i]) || (!enabled && g_strv_contains(list, "all")))
      parser->sanitizers[i] = enabled;
}

static void note_option(struct parser *parser, const char *option) {
  struct request *request = &parser->request;
  if (IS_ONE_OF(option, "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"))
    request->stops_before_link = true;
  else if (IS_ONE_OF(option, "--help", "-help"))
    request->wants_help = true;
  else if (IS_ONE_OF(option, "-shared", "--shared"))
    request->is_shared = true;
  else if (g_str_equal(option, "-r"))
    request->is_relocatable = true;
  else if (IS_ONE_OF(option, "-static", "--static", "-static-pie"))
    request->static_flag = option;
  else if (IS_ONE_OF(option, "-m16", "-m32", "-mx32", "-m64"))
    request->narrow_flag = g_str_equal(option, "-m64") ? NULL : option;
  else if (IS_ONE_OF(option, "-flto", "-fno-lto") || g_str_has_prefix(option, "-flto="))
    request->uses_lto = !g_str_equal(option, "-fno-lto");
  else if (g_str_has_prefix(option, "-o") || g_str_has_prefix(option, "--output="))
    request->output = option + strlen(option[1] == 'o' ? "-o" : "--output=");
  else if (g_str_has_prefix(option, "-O"))
    request->is_unoptimised = g_str_equal(option, "-O0");
  else if (g_str_has_prefix(option, "-fuse-ld=") || g_str_has_prefix(option, "--ld-path="))
    request->uses_lld = g_str_has_suffix(option, "lld") || g_str_has_suffix(option, "lld-19");
  else if (g_str_has_prefix(option, "-fsanitize=") || g_str_has_prefix(option, "-fno-sanitize="))
    note_sanitizers(parser, option, g_str_has_prefix(option, "-fsanitize="));
  else if (g_str_has_prefix(option, "-Wl,"))
    note_linker_list(request, option + strlen("-Wl,"));
  else
    note_library(request, option);
}

enum flag {
#define FLAG(name, spelling, value, description) FLAG_##name,
#include "driver/pclang/flags.def"
#undef FLAG
  FLAG_COUNT
};

static const char *const spellings[FLAG_COUNT + 1] = {
#define FLAG(name, spelling, value, description) spelling,
#include "driver/pclang/flags.def"
#undef FLAG
};

void request_print_flags(void) {
  g_print("\nOPTIONS OF PCLANG, for compiling and for linking:\n");
#define FLAG(name, spelling, value, description) g_print("  %-32s %s\n", spelling value, description);
#include "driver/pclang/flags.def"
#undef FLAG
}

static bool is_spelt(const char *option, const char *spelling) {
  return g_str_has_suffix(spelling, "=") ? g_str_has_prefix(option, spelling) : g_str_equal(option, spelling);
}

// Returns false if the option is one for clang.
static bool take_own_option(struct request *request, const char *option) {
  enum flag flag = 0;
  while (flag < FLAG_COUNT && !is_spelt(option, spellings[flag]))
    flag++;
  if (flag == FLAG_COUNT && g_str_has_prefix(option, spellings[FLAG_trace]))
    fail("unsupported option '%s'; did you mean %s?", option, nearest_words(option, spellings, 2));
  switch (flag) {
  case FLAG_trace:
  case FLAG_full:
  case FLAG_sync:
    request->traces = true;
    request->is_sync = flag == FLAG_sync;
    break;
  case FLAG_ignorelist:
    g_ptr_array_add(request->ignorelists, (char *)option + strlen(spellings[flag]));
    break;
  case FLAG_model:
    request->traces = true;
    request->model = option + strlen(spellings[flag]);
    break;
  case FLAG_no_trace:
    request->traces = false;
    request->is_undone = true;
    break;
  case FLAG_mpi:
    request->wants_mpi = true;
    break;
  case FLAG_COUNT:
    return false;
  }
  return true;
}

void request_add_link_argument(struct request *request, char *argument) {
  g_ptr_array_add(request->arguments, argument);
  note_library(request, argument);
}

struct request request_parse(char **argv) {
  g_autoptr(GPtrArray) expanded = g_ptr_array_new();
  for (int i = 1; argv[i]; i++)
    response_expand(expanded, argv[i]);
  g_ptr_array_add(expanded, NULL);

  g_autofree char *name = g_path_get_basename(argv[0]);
  struct parser parser = {.request = {.arguments = g_ptr_array_new(),
                                      .trailing = g_ptr_array_new(),
                                      .ignorelists = g_ptr_array_new(),
                                      .output = "a.out",
                                      .is_cxx = strstr(name, "++") != NULL}};
  struct request *request = &parser.request;
  const char *previous_linker_word = "";
  for (char **at = (char **)expanded->pdata; *at; at++) {
    const char *option = *at;
    if (request->trailing->len || g_str_equal(option, "--")) {
      g_ptr_array_add(request->trailing, *at);
      note_library(request, option);
    } else if (takes_value(option) && at[1]) {
      g_ptr_array_add(request->arguments, *at);
      g_ptr_array_add(request->arguments, *++at);
      if (g_str_equal(option, "-Xlinker")) {
        note_linker_word(request, previous_linker_word, *at);
        previous_linker_word = *at;
      } else if (IS_ONE_OF(option, "-o", "--output")) {
        request->output = *at;
      } else if (g_str_equal(option, "-l")) {
        g_autofree char *joined = g_strconcat(option, *at, NULL);
        note_library(request, joined);
      }
    } else if (!take_own_option(request, option)) {
      g_ptr_array_add(request->arguments, *at);
      note_option(&parser, option);
    }
  }
  for (size_t i = 0; i < G_N_ELEMENTS(rival_sanitizers); i++)
    if (parser.sanitizers[i])
      request->sanitizer = rival_sanitizers[i];
  return parser.request;
}
