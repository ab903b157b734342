// What writing and reading OTF2 share: names of our own, and libotf2's failures as a GError.
#ifndef PARTRACE_EXPORT_OTF2_COMMON_H
#define PARTRACE_EXPORT_OTF2_COMMON_H

#include <glib.h>
#include <otf2/otf2.h>
#include <stdbool.h>

#define OTF2_ARCHIVE_NAME "traces"
#define OTF2_CREATOR "partrace"
// A location with this property is a track beside the location that the value names.
#define OTF2_BESIDE_PROPERTY "PARTRACE::BESIDE"

// Keeps libotf2 from printing. Until otf2_listen is called again, the first complaint is kept.
void otf2_listen(void);
// That complaint, or else the meaning of `code`.
const char *otf2_complaint(OTF2_ErrorCode code);

#endif
