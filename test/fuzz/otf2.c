// The input is a list of definitions and events, which libotf2 writes as an archive. So the files are well
// framed, and all that they say is arbitrary. libotf2's own parser is not the target: it trusts its files.
#include "test/fuzz/support.h"
#include "viewer-export/export/otf2_common.h"

enum { IDS = 6, LOCATIONS = 4, MAX_LIST = 4 };

static struct support_input input;

#define BYTE support_byte(&input)

// Mostly one of a few, so that references meet their definitions.
static uint32_t id(void) {
  uint8_t byte = BYTE;
  return byte > UINT8_MAX - 3 ? UINT32_MAX - (UINT8_MAX - byte) : byte % IDS;
}

static uint64_t number(void) {
  uint64_t byte = BYTE;
  return byte < 0xf0 ? byte : (uint64_t)-BYTE << (byte % 16 * 4);
}

static OTF2_StringRef text(void) { return BYTE % 16; }

static OTF2_Paradigm paradigm(void) {
  uint8_t byte = BYTE;
  return byte % 2 ? byte / 2 % 8 : OTF2_PARADIGM_MPI;
}

#define DEFINE(kind, ...) OTF2_GlobalDefWriter_Write##kind(writer, __VA_ARGS__)

static void define_one(OTF2_GlobalDefWriter *writer, uint8_t kind) {
  uint64_t members[MAX_LIST] = {id(), id(), id(), id()};
  uint32_t metrics[MAX_LIST] = {(uint32_t)members[0], (uint32_t)members[1]};
  switch (kind % 12) {
  case 0:
    DEFINE(LocationGroup, id(), text(), BYTE % 3, id(), id());
    break;
  case 1:
    DEFINE(Location, id(), text(), BYTE % 4, BYTE / 250, id());
    break;
  case 2:
    DEFINE(Region, id(), text(), 0, text(), BYTE % 40, paradigm(), 0, text(), BYTE, 0);
    break;
  case 3:
    DEFINE(Group, id(), text(), 4 + BYTE % 3, paradigm(), BYTE % 2, BYTE % (MAX_LIST + 1), members);
    break;
  case 4:
    DEFINE(Comm, id(), text(), id(), id(), 0);
    break;
  case 5:
    DEFINE(InterComm, id(), text(), id(), id(), id(), 0);
    break;
  case 6:
    DEFINE(MetricMember, id(), text(), 0, 0, 0, OTF2_TYPE_DOUBLE, BYTE % 2, (int64_t)number(), text());
    break;
  case 7:
    DEFINE(MetricClass, id(), BYTE % 3, metrics, 0, BYTE % 3);
    break;
  case 8:
    DEFINE(MetricInstance, id(), id(), id(), BYTE % 4, id());
    break;
  case 9:
    DEFINE(LocationProperty, id(), text(), OTF2_TYPE_UINT64, (OTF2_AttributeValue){.uint64 = id()});
    break;
  case 10:
    DEFINE(CallingContext, id(), id(), id(), id());
    break;
  default:
    DEFINE(ClockProperties, number(), number(), number(), number());
  }
}

// The reader takes the first of two definitions, so these only fill what the input has left open.
static void define_rest(OTF2_GlobalDefWriter *writer) {
  static const uint64_t members[] = {0, 1, 2};
  for (uint32_t i = 0; i < IDS - 1; i++) {
    DEFINE(Attribute, i, 9 + i, 0, OTF2_TYPE_UINT64);
    DEFINE(SystemTreeNode, i, i, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    DEFINE(LocationGroup, i, i, OTF2_LOCATION_GROUP_TYPE_PROCESS, i, OTF2_UNDEFINED_LOCATION_GROUP);
    DEFINE(Region, i, 1 + i, 0, 0, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER, 0, i, i, 0);
    DEFINE(SourceCodeLocation, i, i, i);
    DEFINE(Parameter, i, i, OTF2_PARAMETER_TYPE_STRING);
    DEFINE(Group, i, 0, i ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0,
           3, members);
    DEFINE(Comm, i, i, i, OTF2_UNDEFINED_COMM, 0);
    DEFINE(MetricMember, i, i, 0, 0, 0, OTF2_TYPE_DOUBLE, 0, 0, 0);
    DEFINE(MetricClass, i, 1, &i, 0, OTF2_RECORDER_KIND_CPU);
  }
  for (uint32_t i = 0; i < LOCATIONS; i++)
    DEFINE(Location, i, i, OTF2_LOCATION_TYPE_CPU_THREAD, 0, i % 3);
}

static void define(OTF2_GlobalDefWriter *writer) {
  static const char *const texts[] = {"",
                                      "MPI_Send",
                                      "MPI_Wait",
                                      "pthread_mutex_lock",
                                      "pthread_join",
                                      "main",
                                      "MPI_COMM_WORLD",
                                      OTF2_BESIDE_PROPERTY,
                                      "communicator 0x9",
                                      "object",
                                      "function",
                                      "value",
                                      "result",
                                      "estimated",
                                      "pthread_cond_wait"};
  DEFINE(ClockProperties, 1000000000, 0, 0, 0);
  for (uint32_t i = 0; i < G_N_ELEMENTS(texts); i++)
    DEFINE(String, i, texts[i]);
  for (int count = BYTE % 16; count; count--)
    define_one(writer, BYTE);
  define_rest(writer);
}

#define WRITE(kind, ...) OTF2_EvtWriter_##kind(writer, attributes, time, __VA_ARGS__)

static void write_mpi(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes, uint64_t time, uint8_t kind) {
  switch (kind % 10) {
  case 0:
    WRITE(MpiSend, id(), id(), id(), number());
    break;
  case 1:
    WRITE(MpiIsend, id(), id(), id(), number(), id());
    break;
  case 2:
    WRITE(MpiIsendComplete, id());
    break;
  case 3:
    WRITE(MpiRecv, id(), id(), id(), number());
    break;
  case 4:
    WRITE(MpiIrecvRequest, id());
    break;
  case 5:
    WRITE(MpiIrecv, id(), id(), id(), number(), id());
    break;
  case 6:
    WRITE(MpiRequestCancelled, id());
    break;
  case 7:
    WRITE(MpiCollectiveEnd, 0, id(), id(), number(), number());
    break;
  case 8:
    WRITE(NonBlockingCollectiveRequest, id());
    break;
  default:
    WRITE(NonBlockingCollectiveComplete, 0, id(), id(), number(), number(), id());
  }
}

static void write_other(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes, uint64_t time, uint8_t kind) {
  static OTF2_ErrorCode (*const of_threads[])(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp,
                                              OTF2_CommRef, uint64_t) = {
      OTF2_EvtWriter_ThreadCreate, OTF2_EvtWriter_ThreadBegin, OTF2_EvtWriter_ThreadEnd,
      OTF2_EvtWriter_ThreadWait};
  switch (kind % 11) {
  case 0:
    OTF2_AttributeList_AddUint64(attributes, id(), number());
    OTF2_AttributeList_AddSourceCodeLocationRef(attributes, IDS, id());
    WRITE(Enter, id());
    break;
  case 1:
    WRITE(Leave, id());
    break;
  case 2:
    WRITE(Metric, id(), 1 + BYTE / 250, (OTF2_Type[]){OTF2_TYPE_INT64 + BYTE % 3, OTF2_TYPE_UINT64},
          (OTF2_MetricValue[]){{.unsigned_int = number()}, {.unsigned_int = 1}});
    break;
  case 3:
    WRITE(ThreadAcquireLock, 0, id(), 0);
    break;
  case 4:
    WRITE(ThreadReleaseLock, 0, id(), 0);
    break;
  case 5:
    of_threads[BYTE % G_N_ELEMENTS(of_threads)](writer, attributes, time, 0, id());
    break;
  case 6:
    WRITE(ParameterString, id(), text());
    break;
  case 7:
    WRITE(ParameterUnsignedInt, id(), number());
    break;
  case 8:
    WRITE(CallingContextEnter, id(), 1);
    break;
  case 9:
    WRITE(CallingContextLeave, id());
    break;
  default:
    WRITE(CallingContextSample, id(), 1, 0);
  }
}

static void write_location(OTF2_Archive *archive, OTF2_LocationRef location) {
  OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, location);
  OTF2_AttributeList *attributes = OTF2_AttributeList_New();
  uint64_t time = 0;
  for (int count = BYTE % 64; count && input.next < input.end; count--) {
    uint8_t kind = BYTE;
    time += kind & 0x80 ? number() / 2 : 0;
    (kind & 1 ? write_mpi : write_other)(writer, attributes, time, kind / 2 % 64);
    OTF2_AttributeList_RemoveAllAttributes(attributes);
  }
  OTF2_AttributeList_Delete(attributes);
  OTF2_Archive_CloseEvtWriter(archive, writer);
}

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool is_final) {
  (void)context, (void)type, (void)location, (void)caller, (void)is_final;
  return OTF2_FLUSH;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = flush};
  support_start();
  otf2_listen();
  input = (struct support_input){data, data + size};
  OTF2_Archive *archive =
      OTF2_Archive_Open("archive", OTF2_ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                        OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive);
  OTF2_Archive_SetCreator(archive, BYTE % 2 ? OTF2_CREATOR " 0" : "another tool");
  define(OTF2_Archive_GetGlobalDefWriter(archive));
  OTF2_Archive_OpenEvtFiles(archive);
  for (OTF2_LocationRef location = 0; location < LOCATIONS; location++)
    write_location(archive, location);
  OTF2_Archive_CloseEvtFiles(archive);
  g_assert(OTF2_Archive_Close(archive) == OTF2_SUCCESS);
  support_import("archive", false);
  return 0;
}
