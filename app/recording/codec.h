/* Compresses rows one by one. Objects of one resource are so alike that the first of them, as a
 * dictionary, gives most of what compressing them together would. */
#pragma once

#include <glib.h>

typedef struct Packer Packer;

Packer *packer_new(void);
void packer_free(Packer *packer);

/* `dictionary` may be NULL. */
GBytes *packer_pack(Packer *packer, const char *text, const char *dictionary);
/* NULL if the bytes are damaged. */
char *packer_unpack(Packer *packer, GBytes *bytes, const char *dictionary);
