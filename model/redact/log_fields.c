#include "model/redact/log_fields.h"

#include "util/json_path.h"

#include <string.h>

/* Each list has the names that common logging libraries use, the preferred first. A dot is part of
 * a key, or else leads into an object. */
#define LEVEL_KEYS "level severity lvl levelname level_name log.level LogLevel @l @level"
#define MESSAGE_KEYS "msg message Message event @m @mt @message fields.message"
#define ERROR_KEYS                                                                                 \
    "stack_trace error.stack_trace exception Exception exc_info @x error err error.message "       \
    "err.message exception.message fields.error"
#define DULL_KEYS                                                                                  \
    "time ts t timestamp Timestamp @timestamp @t asctime datetime caller source logger "           \
    "logger_name name pid hostname thread thread_name level_value @version v stack stacktrace "    \
    "errorVerbose EventId Category"

static json_object *read_logfmt(const char *line)
{
    json_object *object = json_object_new_object();
    for (const char *at = line; *at; at += strspn(at, " ")) {
        gsize length = strcspn(at, "= \"");
        if (!length || at[length] != '=') {
            json_object_put(object);
            return NULL;
        }
        g_autofree char *key = g_strndup(at, length);
        at += length + 1;
        bool quoted = *at == '"';
        g_autoptr(GString) value = g_string_new(NULL);
        for (at += quoted; *at && *at != (quoted ? '"' : ' '); at++) {
            bool escaped = quoted && *at == '\\' && at[1];
            at += escaped;
            if (escaped && (*at == 'n' || *at == 't'))
                g_string_append_c(value, *at == 'n' ? '\n' : ' ');
            else
                g_string_append_c(value, *at);
        }
        at += *at == '"';
        json_object_object_add(object, key, json_object_new_string(value->str));
    }
    return object;
}

static const char *first_text(json_object *object, const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++) {
        const char *text = lookup_key(object, NULL, *name);
        text = text ? text : lookup_text(object, *name);
        if (text && *text)
            return text;
    }
    return "";
}

/* Pino and Bunyan number their levels in tens, and Monolog has a name beside its number. */
static char *level_of(json_object *object)
{
    static const char *const numbered[] = {"", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"};
    const char *name = first_text(object, LEVEL_KEYS);
    gint64 tens = lookup_long(object, "level") / 10;
    if (!*name && tens > 0 && tens < (gint64)G_N_ELEMENTS(numbered))
        name = numbered[tens];
    return g_ascii_strup(name, -1);
}

static char *other_fields(json_object *object)
{
    GString *others = g_string_new(NULL);
    EACH_MEMBER (member, object) {
        json_object *value = member_value(member);
        if (value && !json_object_is_type(value, json_type_object) &&
            !json_object_is_type(value, json_type_array) &&
            !text_among(member_key(member),
                        LEVEL_KEYS " " MESSAGE_KEYS " " ERROR_KEYS " " DULL_KEYS))
            g_string_append_printf(
                others, " %s=%s", member_key(member),
                json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
    }
    return g_string_free(others, FALSE);
}

bool log_fields_read(const char *line, LogFields *fields)
{
    g_autoptr(json_object) object = *line == '{' ? json_tokener_parse(line) : read_logfmt(line);
    const char *message = first_text(object, MESSAGE_KEYS), *error = first_text(object, ERROR_KEYS);
    if (!*message && !*error)
        return false;
    *fields =
        (LogFields){level_of(object), g_strdup(message), g_strdup(error), other_fields(object)};
    return true;
}

void log_fields_clear(LogFields *fields)
{
    g_free(fields->level);
    g_free(fields->message);
    g_free(fields->error);
    g_free(fields->others);
}
