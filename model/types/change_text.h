/* Changes to a template, in words. The results may hold tokens. */
#pragma once

#include "model/types/pod_template.h"

/* "image web:1 → web:2; env DEBUG added". Stamps are left out unless they are all there is. */
char *change_text_changes(const Template *before, const Template *after, const Actors *actors);

/* The same in two or three words: "image 1.9", "stamp". */
char *change_text_brief(const Template *before, const Template *after, const Actors *actors);

/* "env DEBUG", "annotation note", "replicas" */
char *change_text_field(const char *path);

/* The annotations that one write set or removed; empty if none is worth a line. Where the write
 * `rolls`, what the rollout's own line will say is left out. */
GString *change_text_annotations(const GPtrArray *changes, bool rolls, const Actors *actors);

/* "registry.example/shop/web:1" as "web:1". */
const char *change_text_image(const char *image);
