/* Compresses rows one by one. Objects of one resource are alike, so using the first as a zlib
 * dictionary saves nearly as much as compressing them together. */
#pragma once

#include <glib.h>

typedef struct Codec Codec;

Codec *codec_new(void);
void codec_free(Codec *codec);

/* `dictionary` may be NULL. */
GBytes *codec_pack(Codec *codec, const char *text, const char *dictionary);
/* NULL if the bytes are damaged. */
char *codec_unpack(Codec *codec, GBytes *bytes, const char *dictionary);
