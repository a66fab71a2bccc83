#include "tui/widgets/log_buffer.h"

#include "model/redact/log_line.h"
#include "util/each.h"
#include "util/text.h"

#include <string.h>

#include "model/redact/scrub.h"

enum { LONGEST_TIME = sizeof "2006-01-02T15:04:05.999999999+07:00" };

static void line_free(gpointer data)
{
    LogLine *line = data;
    g_ref_string_release(line->pod);
    g_free(line);
}

LogBuffer *log_buffer_new(void)
{
    LogBuffer *book = g_new0(LogBuffer, 1);
    book->lines = g_ptr_array_new_with_free_func(line_free);
    return book;
}

void log_buffer_free(LogBuffer *book)
{
    g_ptr_array_unref(book->lines);
    g_free(book);
}

void log_buffer_clear(LogBuffer *book)
{
    g_ptr_array_set_size(book->lines, 0);
    book->dropped = 0;
    book->bytes = 0;
}

/* A tenth at a time, so that a flood does not shift the array for every line. */
static void trim(LogBuffer *book)
{
    while (book->lines->len > LOG_BUFFER_MAX_LINES || book->bytes > LOG_BUFFER_MAX_BYTES) {
        guint count = book->lines->len / 10 + 1;
        for (guint i = 0; i < count; i++)
            book->bytes -= strlen(((LogLine *)book->lines->pdata[i])->text);
        g_ptr_array_remove_range(book->lines, 0, count);
        book->dropped += count;
    }
}

static guint place_for(const LogBuffer *book, gint64 time)
{
    guint low = 0, high = book->lines->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (((LogLine *)book->lines->pdata[middle])->time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A line with no time goes last. */
static void insert(LogBuffer *book, const char *pod, gint64 time, const char *text, bool remark)
{
    const LogLine *last = each_last(book->lines);
    gsize length = strlen(text);
    LogLine *line = g_malloc(sizeof(LogLine) + length + 1);
    line->time = time || !last ? time : last->time;
    line->pod = g_ref_string_new_intern(pod);
    line->remark = remark;
    memcpy(line->text, text, length + 1);
    g_ptr_array_insert(book->lines, (int)place_for(book, line->time), line);
    book->bytes += length;
    trim(book);
}

/* Moves `raw` past the time that it starts with; 0 if there is none. */
static gint64 take_time(const char **raw)
{
    gsize length = strcspn(*raw, " ");
    if (length >= LONGEST_TIME || !g_ascii_isdigit(**raw))
        return 0;
    char word[LONGEST_TIME];
    g_strlcpy(word, *raw, length + 1);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(word, NULL);
    if (!time)
        return 0;
    *raw += length + ((*raw)[length] == ' ');
    return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
}

void log_buffer_add(LogBuffer *book, const char *pod, const char *raw, gsize length)
{
    const char *end = raw + length;
    gint64 time = take_time(&raw);
    g_autofree char *text = log_line_clean(raw, end - raw);
    insert(book, pod, time, text, false);
}

void log_buffer_remark(LogBuffer *book, const char *pod, const char *text)
{
    g_autofree char *clean = text_scrub(text);
    insert(book, pod, 0, clean, true);
}

int log_buffer_find(const LogBuffer *book, const char *needle, int from, int direction)
{
    for (int i = from + direction; i >= 0 && i < (int)book->lines->len; i += direction)
        if (strcasestr(((LogLine *)book->lines->pdata[i])->text, needle))
            return i;
    return -1;
}
