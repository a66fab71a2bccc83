#include "app/commands/wait/summary.h"

#include "app/common/markdown.h"
#include "app/common/workload_name.h"

#include <stdio.h>
#include <string.h>

static const char *version_of(const SummaryRow *row)
{
    return row->version ? row->version : "-";
}

void summary_print(const GArray *rows)
{
    int title = strlen("NAME"), version = strlen("VERSION");
    for (guint i = 0; i < rows->len; i++) {
        const SummaryRow *row = &g_array_index(rows, SummaryRow, i);
        title = MAX(title, (int)strlen(row->title));
        version = MAX(version, (int)strlen(version_of(row)));
    }
    if (!rows->len)
        return;
    printf("\n%-*s  %-*s  %-5s  VERDICT\n", title, "NAME", version, "VERSION", "TOOK");
    for (guint i = 0; i < rows->len; i++) {
        const SummaryRow *row = &g_array_index(rows, SummaryRow, i);
        printf("%-*s  %-*s  %-5s  %s\n", title, row->title, version, version_of(row),
               text_span(row->seconds).text, row->verdict);
    }
    putchar('\n');
}

json_object *summary_json(const GArray *rows)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < rows->len; i++) {
        const SummaryRow *row = &g_array_index(rows, SummaryRow, i);
        const char *name = name_bare(row->title);
        g_autofree char *kind = g_strndup(row->title, strcspn(row->title, "/"));
        g_autofree char *bare = g_strndup(name, strcspn(name, " "));
        json_object *item = json_object_new_object();
        output_add_text(item, "kind", kind);
        output_add_text(item, "namespace", row->namespace);
        output_add_text(item, "name", bare);
        output_add_text(item, "version", row->version);
        output_add_count(item, "seconds", row->seconds);
        output_add_text(item, "verdict", row->verdict);
        json_object_array_add(array, item);
    }
    return array;
}

char *summary_markdown(const GArray *rows, const char *result, const char *error)
{
    GString *out = g_string_new(NULL);
    markdown_line(out, "\n### rollscope wait: ", "%s", result);
    if (error)
        markdown_line(out, "\n", "Error: %s", error);
    if (rows->len)
        g_string_append(out, "\n| Name | Version | Took | Verdict |\n| --- | --- | --- | --- |\n");
    for (guint i = 0; i < rows->len; i++) {
        const SummaryRow *row = &g_array_index(rows, SummaryRow, i);
        markdown_row(out, row->title, version_of(row), text_span(row->seconds).text, row->verdict,
                     NULL);
    }
    return g_string_free(g_string_append_c(out, '\n'), FALSE);
}
