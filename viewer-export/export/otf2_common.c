#include "viewer-export/export/otf2_common.h"

static char complaint[512];

static OTF2_ErrorCode keep_complaint(void *context G_GNUC_UNUSED, const char *file G_GNUC_UNUSED,
                                     uint64_t line G_GNUC_UNUSED, const char *function G_GNUC_UNUSED,
                                     OTF2_ErrorCode code, const char *format, va_list arguments) {
  if (code <= OTF2_SUCCESS || *complaint)
    return code;
  g_autofree char *detail = format && *format ? g_strdup_vprintf(format, arguments) : NULL;
  g_snprintf(complaint, sizeof complaint, detail ? "%s (%s)" : "%s", OTF2_Error_GetDescription(code),
             detail ? g_strchomp(detail) : "");
  return code;
}

void otf2_listen(void) {
  *complaint = '\0';
  OTF2_Error_RegisterCallback(keep_complaint, NULL);
}

const char *otf2_complaint(OTF2_ErrorCode code) {
  return *complaint ? complaint : OTF2_Error_GetDescription(code);
}
