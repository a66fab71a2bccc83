#include "kubeclient/transport/recv_buffer.h"

#include "kubeclient/error.h"

#define ZLIB_CONST
#include <zlib.h>

/* The most that one call joins or decompresses. An object that spans two pieces is scanned again,
 * so a piece is large, but it must still parse in a millisecond or two. */
#define PIECE_BYTES ((size_t)64 * 1024)
#define GZIP_WINDOW (MAX_WBITS + 16)

struct KubeRecvBuffer {
    GQueue chunks; /* of GByteArray */
    size_t taken;  /* bytes already consumed from the first chunk */
    size_t backlog;
    size_t *total;
    z_stream *gzip;
    bool gzip_has_more;
};

KubeRecvBuffer *kube_recv_buffer_new(size_t *total)
{
    KubeRecvBuffer *buffer = g_new0(KubeRecvBuffer, 1);
    buffer->total = total;
    return buffer;
}

static void set_backlog(KubeRecvBuffer *buffer, size_t backlog)
{
    if (buffer->total)
        *buffer->total = *buffer->total - buffer->backlog + backlog;
    buffer->backlog = backlog;
}

void kube_recv_buffer_free(KubeRecvBuffer *buffer)
{
    set_backlog(buffer, 0);
    g_queue_clear_full(&buffer->chunks, (GDestroyNotify)g_byte_array_unref);
    if (buffer->gzip)
        inflateEnd(buffer->gzip);
    g_free(buffer->gzip);
    g_free(buffer);
}

void kube_recv_buffer_expect_gzip(KubeRecvBuffer *buffer)
{
    if (buffer->gzip)
        return;
    buffer->gzip = g_new0(z_stream, 1);
    if (inflateInit2(buffer->gzip, GZIP_WINDOW) != Z_OK)
        g_error("zlib is out of memory");
}

void kube_recv_buffer_put(KubeRecvBuffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    const GByteArray *last = g_queue_peek_tail(&buffer->chunks);
    if (!last || last->len + length > PIECE_BYTES)
        g_queue_push_tail(&buffer->chunks, g_byte_array_sized_new(last ? PIECE_BYTES : 0));
    g_byte_array_append(g_queue_peek_tail(&buffer->chunks), bytes, (guint)length);
    set_backlog(buffer, buffer->backlog + length);
}

size_t kube_recv_buffer_backlog(const KubeRecvBuffer *buffer)
{
    return buffer->backlog + buffer->gzip_has_more;
}

static GBytes *take_inflated(KubeRecvBuffer *buffer, GError **error)
{
    const GByteArray *chunk = g_queue_peek_head(&buffer->chunks);
    gsize size = chunk ? chunk->len : 0;
    g_autofree Bytef *output = g_malloc(PIECE_BYTES);
    z_stream *gzip = buffer->gzip;
    gzip->next_in = chunk ? chunk->data + buffer->taken : NULL;
    gzip->avail_in = (uInt)(size - buffer->taken);
    gzip->next_out = output;
    gzip->avail_out = PIECE_BYTES;

    int result = inflate(gzip, Z_SYNC_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_SERVER,
                    "the reply's compression is damaged; try --disable-compression");
        return NULL;
    }
    size_t produced = PIECE_BYTES - gzip->avail_out;
    buffer->gzip_has_more = gzip->avail_out == 0;
    set_backlog(buffer, buffer->backlog - (size - buffer->taken - gzip->avail_in));
    buffer->taken = size - gzip->avail_in;
    if (chunk && buffer->taken == size) {
        g_byte_array_unref(g_queue_pop_head(&buffer->chunks));
        buffer->taken = 0;
    }
    /* A gzip stream may be several members in a row. */
    if (result == Z_STREAM_END)
        inflateReset(gzip);
    return g_bytes_new_take(g_steal_pointer(&output), produced);
}

GBytes *kube_recv_buffer_take(KubeRecvBuffer *buffer, GError **error)
{
    if (buffer->gzip)
        return take_inflated(buffer, error);
    GByteArray *chunk = g_queue_pop_head(&buffer->chunks);
    if (!chunk)
        return g_bytes_new(NULL, 0);
    set_backlog(buffer, buffer->backlog - chunk->len);
    return g_byte_array_free_to_bytes(chunk);
}
