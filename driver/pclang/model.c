#include "driver/pclang/model.h"

#include "driver/pclang/survey.h"
#include "runtime/log/format.h"
#include "viewer-export/spec/file/activities.h"
#include "viewer-export/spec/file/nearest.h"
#include "viewer-export/spec/file/nodes.h"

#include <errno.h>
#include <unistd.h>

enum { SUGGESTIONS = 3 };

static void report(GError *error) {
  g_printerr("%s: error: %s\n", program_invocation_short_name, error->message);
  g_error_free(error);
}

static const struct activity_place *place_at(const struct model *model, guint index) {
  return &g_array_index(model->places, struct activity_place, index);
}

struct model model_read(const char *path) {
  GError *error = NULL;
  struct spec_document *document = spec_load(path, &error);
  GArray *places = document ? activities_read(document, &error) : NULL;
  if (places && places->len)
    return (struct model){places, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, document->source)};
  if (places)
    spec_fail(document->root, &error, "-fparallel-trace-model needs a section `model` with `activities`");
  report(error);
  exit(STATUS_USAGE);
}

GPtrArray *model_pass_options(const struct model *model, const char *path) {
  GPtrArray *options = g_ptr_array_new();
  g_ptr_array_add(options, g_strconcat("-partrace-model=", path, NULL));
  g_ptr_array_add(options, g_strconcat("-partrace-model-id=", model->id, NULL));
  for (guint i = 0; i < model->places->len; i++) {
    const struct activity_place *place = place_at(model, i);
    g_ptr_array_add(options,
                    g_strdup_printf("-partrace-activity=%d\t%u\t%u\t%s\t%s", place->kind, place->first_line,
                                    place->last_line, place->pattern, place->name->text));
  }
  return options;
}

static char *suggest(const char *word, GHashTable *words, const char *kind) {
  g_autofree const char **list = (const char **)g_hash_table_get_keys_as_array(words, NULL);
  g_autofree char *nearest = nearest_words(word, list, SUGGESTIONS);
  return g_strdup_printf("there is no %s '%s'%s%s%s", kind, word, nearest ? "; did you mean " : "",
                         nearest ? nearest : "", nearest ? "?" : "");
}

static int compare_distances(const void *left, const void *right, void *line) {
  return ABS(*(const int *)left - *(const int *)line) - ABS(*(const int *)right - *(const int *)line);
}

static char *suggest_loops(const struct activity_place *place, GArray *lines) {
  g_array_sort_with_data(lines, compare_distances, &(int){(int)place->first_line});
  GString *text = g_string_new(NULL);
  g_string_printf(text, "no loop begins at %s:%u", place->pattern, place->first_line);
  for (guint i = 0; i < MIN(lines->len, SUGGESTIONS); i++)
    g_string_append_printf(text, "%s%s:%d", i ? ", " : "; the nearest are at ", place->pattern,
                           g_array_index(lines, int, i));
  return g_string_free(text, false);
}

static char *explain_miss(const struct activity_place *place, const struct survey *survey) {
  if (!survey->object_count)
    return g_strdup("none of the program was compiled with -fparallel-trace-model");
  if (place->kind == PARTRACE_PLACE_FUNCTION)
    return suggest(place->pattern, survey->functions, "function");
  g_autoptr(GArray) lines = survey_find_loops(survey, place->pattern);
  if (!lines)
    return suggest(place->pattern, survey->files, "source file");
  if (place->kind == PARTRACE_PLACE_LOOP)
    return suggest_loops(place, lines);
  return g_strdup_printf("lines %u to %u of %s hold none that is compiled", place->first_line,
                         place->last_line, place->pattern);
}

// Build systems try the user's flags on small programs of their own.
static bool is_trial(const struct request *request) {
  for (guint i = 0; i < request->arguments->len; i++)
    if (g_regex_match_simple("^-###$|(^|/)(conftest[.a-z]*$|cmTC_|CMake[A-Z]+CompilerId|meson-private/)",
                             request->arguments->pdata[i], G_REGEX_RAW, 0))
      return true;
  return false;
}

void model_check_link(const struct model *model, const struct request *request) {
  struct survey survey;
  if (is_trial(request) || !survey_read(&survey, request, model->id))
    return;
  bool is_sound = !survey.stale_source;
  if (survey.stale_source)
    g_printerr("%s: error: %s was compiled with another version of %s; compile it again\n",
               program_invocation_short_name, survey.stale_source, request->model);
  for (guint i = 0; i < model->places->len && !survey.stale_source; i++) {
    const struct activity_place *place = place_at(model, i);
    if (place->is_optional || g_hash_table_contains(survey.matches, GUINT_TO_POINTER(i)))
      continue;
    g_autofree char *cause = explain_miss(place, &survey);
    GError *error = NULL;
    is_sound = spec_fail(place->node, &error, "activity '%s' matches no code: %s", place->name->text, cause);
    report(error);
  }
  if (is_sound)
    return;
  unlink(request->output);
  exit(STATUS_USAGE);
}
