#include "tui/views/marks.h"
#include "tui/selection.h"

void marks_toggle(Ui *ui, const Workload *workload)
{
    if (ui->marks && ui->marks_cluster != ui->snapshot.cluster) {
        ui_say(ui, SEVERITY_WARNING,
               "The marked rows are in %s, and one write cannot span contexts.",
               ui->snapshot.clusters[ui->marks_cluster].name);
        return;
    }
    ui->marks_cluster = ui->snapshot.cluster;
    if (!ui->marks)
        ui->marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_remove(ui->marks, workload->uid))
        g_hash_table_add(ui->marks, g_strdup(workload->uid));
    if (!g_hash_table_size(ui->marks))
        marks_clear(ui);
}

static bool is_marked(const Ui *ui, const Workload *workload)
{
    return ui->marks && g_hash_table_contains(ui->marks, workload->uid);
}

void marks_toggle_all(Ui *ui, const GPtrArray *workloads)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    bool all_marked = true;
    EACH (Workload, workload, workloads) {
        if (rows_position(ui->table.rows, workload->uid) < 0)
            continue;
        g_ptr_array_add(shown, workload);
        all_marked &= is_marked(ui, workload);
    }
    EACH (const Workload, workload, shown)
        if (all_marked || !is_marked(ui, workload))
            marks_toggle(ui, workload);
}

void marks_clear(Ui *ui)
{
    g_clear_pointer(&ui->marks, g_hash_table_unref);
}

bool marks_apply(const Ui *ui)
{
    return ui->marks && !ui->detail.open && !ui->page.shown;
}

static int compare_rows(gconstpointer one, gconstpointer other, gpointer rows)
{
    /* The position of a hidden row is -1, which sorts last as an unsigned number. */
    guint first = (guint)rows_position(rows, (*(Workload *const *)one)->uid);
    guint second = (guint)rows_position(rows, (*(Workload *const *)other)->uid);
    return first == second ? workload_compare(one, other) : first < second ? -1 : 1;
}

GPtrArray *marks_workloads(Ui *ui)
{
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    guint marked = g_hash_table_size(ui->marks);
    GHashTableIter iterator;
    gpointer uid;
    bool elsewhere = ui->marks_cluster != ui->snapshot.cluster;
    selection_enter_cluster(ui, ui->marks_cluster);
    g_hash_table_iter_init(&iterator, ui->marks);
    while (g_hash_table_iter_next(&iterator, &uid, NULL)) {
        Workload *workload = model_workload(ui->snapshot.model, uid);
        if (workload)
            g_ptr_array_add(workloads, workload);
        else
            g_hash_table_iter_remove(&iterator);
    }
    if (workloads->len == marked) {
        g_ptr_array_sort_with_data(workloads, compare_rows, ui->table.rows);
        if (elsewhere)
            selection_pin(ui, ((Workload *)workloads->pdata[0])->uid);
        return g_steal_pointer(&workloads);
    }
    ui_say(ui, SEVERITY_WARNING, "A marked workload is gone. Still marked: %u.", workloads->len);
    if (!workloads->len)
        marks_clear(ui);
    return NULL;
}

int marks_width(const Ui *ui)
{
    return ui->marks ? 2 : 0;
}

void marks_draw(const Ui *ui, LineWriter *writer, const char *uid)
{
    if (uid && ui->marks && g_hash_table_contains(ui->marks, uid))
        writer_put(writer, STYLE_KEY, "* ");
    else
        writer->x += marks_width(ui);
}

void marks_draw_keys(const Ui *ui, LineWriter *writer)
{
    static const KeyAction actions[] = {DO_ROLLBACK, DO_REDEPLOY, DO_PAUSE, DO_MARK_ROW};
    writer_printf(writer, STYLE_BADGE, " %u marked ", g_hash_table_size(ui->marks));
    writer->x++;
    ui_hint(ui, writer, DO_BACK, "unmark");
    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++)
        ui_hint(ui, writer, actions[i], NULL);
}
