#include "app/recording/codec.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    LEVEL = 4,
    MEMORY_LEVEL = 5,                /* Low, because zlib clears its tables for every row. */
    LARGEST_TEXT = 64 * 1024 * 1024, /* Only a damaged row can be this large. */
    FIRST_GUESS = 16 * 1024,
};

struct Codec {
    z_stream deflater;
    z_stream inflater;
    GString *buffer;
};

Codec *codec_new(void)
{
    Codec *codec = g_new0(Codec, 1);
    if (deflateInit2(&codec->deflater, LEVEL, Z_DEFLATED, MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK ||
        inflateInit(&codec->inflater) != Z_OK)
        g_error("no memory for zlib");
    codec->buffer = g_string_new(NULL);
    return codec;
}

void codec_free(Codec *codec)
{
    deflateEnd(&codec->deflater);
    inflateEnd(&codec->inflater);
    g_string_free(codec->buffer, TRUE);
    g_free(codec);
}

GBytes *codec_pack(Codec *codec, const char *text, const char *dictionary)
{
    z_stream *stream = &codec->deflater;
    deflateReset(stream);
    if (dictionary)
        deflateSetDictionary(stream, (const Bytef *)dictionary, strlen(dictionary));

    stream->next_in = (const Bytef *)text;
    stream->avail_in = strlen(text);
    stream->avail_out = deflateBound(stream, stream->avail_in);
    Bytef *packed = stream->next_out = g_malloc(stream->avail_out);
    deflate(stream, Z_FINISH);
    return g_bytes_new_take(packed, stream->next_out - packed);
}

char *codec_unpack(Codec *codec, GBytes *bytes, const char *dictionary)
{
    z_stream *stream = &codec->inflater;
    inflateReset(stream);
    stream->next_in = g_bytes_get_data(bytes, NULL);
    stream->avail_in = g_bytes_get_size(bytes);

    GString *text = g_string_truncate(codec->buffer, 0);
    int result = Z_OK;
    while (result == Z_OK && text->len < LARGEST_TEXT) {
        gsize length = text->len;
        g_string_set_size(text, length * 2 + FIRST_GUESS);
        stream->next_out = (Bytef *)text->str + length;
        stream->avail_out = text->len - length;
        result = inflate(stream, Z_NO_FLUSH);
        g_string_truncate(text, text->len - stream->avail_out);
        if (result == Z_NEED_DICT && dictionary)
            result = inflateSetDictionary(stream, (const Bytef *)dictionary, strlen(dictionary));
    }
    return result == Z_STREAM_END ? g_strdup(text->str) : NULL;
}
