#include "kubeclient/transport/recv_buffer.h"

#include "kubeclient/error.h"

#define ZLIB_CONST
#include <zlib.h>

/* Large, since an object that straddles two pieces is scanned again; small enough to parse in a
 * millisecond or two. */
#define PIECE_BYTES ((size_t)96 * 1024)
#define GZIP_WINDOW (MAX_WBITS + 16)

struct KubeInbox {
    GQueue chunks; /* of GBytes */
    size_t taken;  /* of the first chunk */
    size_t backlog;
    z_stream *gzip;
    bool gzip_has_more;
};

KubeInbox *kube_inbox_new(void)
{
    return g_new0(KubeInbox, 1);
}

void kube_inbox_free(KubeInbox *inbox)
{
    g_queue_clear_full(&inbox->chunks, (GDestroyNotify)g_bytes_unref);
    if (inbox->gzip)
        inflateEnd(inbox->gzip);
    g_free(inbox->gzip);
    g_free(inbox);
}

void kube_inbox_expect_gzip(KubeInbox *inbox)
{
    if (inbox->gzip)
        return;
    inbox->gzip = g_new0(z_stream, 1);
    if (inflateInit2(inbox->gzip, GZIP_WINDOW) != Z_OK)
        g_error("zlib is out of memory");
}

void kube_inbox_put(KubeInbox *inbox, const void *bytes, size_t length)
{
    if (length > 0)
        g_queue_push_tail(&inbox->chunks, g_bytes_new(bytes, length));
    inbox->backlog += length;
}

size_t kube_inbox_backlog(const KubeInbox *inbox)
{
    return inbox->backlog + inbox->gzip_has_more;
}

static GBytes *take_inflated(KubeInbox *inbox, GError **error)
{
    GBytes *chunk = g_queue_peek_head(&inbox->chunks);
    gsize size = 0;
    const Bytef *input = chunk ? g_bytes_get_data(chunk, &size) : NULL;
    g_autofree Bytef *output = g_malloc(PIECE_BYTES);
    z_stream *gzip = inbox->gzip;
    gzip->next_in = input ? input + inbox->taken : NULL;
    gzip->avail_in = (uInt)(size - inbox->taken);
    gzip->next_out = output;
    gzip->avail_out = PIECE_BYTES;

    int result = inflate(gzip, Z_SYNC_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_SERVER,
                    "the reply's compression is damaged; try --disable-compression");
        return NULL;
    }
    size_t produced = PIECE_BYTES - gzip->avail_out;
    inbox->gzip_has_more = gzip->avail_out == 0;
    inbox->backlog -= size - inbox->taken - gzip->avail_in;
    inbox->taken = size - gzip->avail_in;
    if (chunk && inbox->taken == size) {
        g_bytes_unref(g_queue_pop_head(&inbox->chunks));
        inbox->taken = 0;
    }
    /* A gzip stream may be several members in a row. */
    if (result == Z_STREAM_END)
        inflateReset(gzip);
    return g_bytes_new_take(g_steal_pointer(&output), produced);
}

GBytes *kube_inbox_take(KubeInbox *inbox, GError **error)
{
    if (inbox->gzip)
        return take_inflated(inbox, error);
    GBytes *chunk = g_queue_pop_head(&inbox->chunks);
    if (!chunk)
        return g_bytes_new(NULL, 0);
    inbox->backlog -= g_bytes_get_size(chunk);
    return chunk;
}
