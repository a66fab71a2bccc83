#include "model/redact/helm_error.h"

#include "util/os.h"

#include <string.h>
#include <zlib.h>

#include "model/redact/scrub.h"

/* Only this much of a release is read. Helm writes `info` before the chart, values and manifest. */
enum { INFO_BYTES = 256 << 10 };

/* Writes the start of a release to `out`, decompressed if it is gzipped. Returns the length. */
static gsize inflate_start(guchar *record, gsize size, char *out)
{
    if (size < 2 || record[0] != 0x1f || record[1] != 0x8b) {
        size = MIN(size, INFO_BYTES);
        memcpy(out, record, size);
        return size;
    }
    z_stream stream = {.next_in = record,
                       .avail_in = (uInt)size,
                       .next_out = (Bytef *)out,
                       .avail_out = INFO_BYTES};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return 0;
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return INFO_BYTES - stream.avail_out;
}

static void wipe_string(json_object *string)
{
    char *text = (char *)lookup_text(string, NULL);
    if (text)
        os_wipe(text, (gsize)json_object_get_string_len(string));
}

/* Returns info.description, scrubbed. A text search is enough to find the key, because inside a
 * JSON string its quotes would be escaped. */
static char *description_in(const char *json)
{
    static const char key[] = "\"description\":";
    const char *info = strstr(json, "\"info\":");
    const char *value = info ? strstr(info, key) : NULL;
    if (!value)
        return NULL;
    json_tokener *tokener = json_tokener_new();
    g_autoptr(json_object) description = json_tokener_parse_ex(tokener, value + strlen(key), -1);
    json_tokener_free(tokener);
    const char *text = lookup_text(description, NULL);
    char *scrubbed = text ? text_scrub(text) : NULL;
    wipe_string(description);
    return scrubbed;
}

static char *release_error(json_object *payload)
{
    g_autofree char *record = g_strdup(lookup_text(payload, NULL));
    wipe_string(payload);
    gsize capacity = record ? strlen(record) : 0, size = capacity;
    if (!capacity)
        return NULL;
    /* Decode base64 twice: Helm encodes the release, and the API server encodes the Secret. */
    for (int layer = 0; layer < 2 && strlen(record) > 1; layer++) {
        g_base64_decode_inplace(record, &size);
        record[size] = '\0';
    }

    g_autofree char *json = g_malloc0(INFO_BYTES + 1);
    gsize length = inflate_start((guchar *)record, size, json);
    char *error = description_in(json);
    os_wipe(json, length);
    os_wipe(record, capacity);
    return error;
}

json_object *redact_helm_error(const char *namespace, const char *name, json_object *secret)
{
    g_autofree char *error = release_error(lookup(secret, "data.release"));
    json_object *metadata = json_object_new_object();
    json_object_object_add(metadata, "namespace", json_object_new_string(namespace));
    json_object_object_add(metadata, "name", json_object_new_string(name));
    json_object *result = json_object_new_object();
    json_object_object_add(result, "metadata", metadata);
    json_object_object_add(result, "error", json_object_new_string(error ? error : ""));
    return result;
}
